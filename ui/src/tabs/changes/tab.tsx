import "./tab.css";
import { useComputed } from "@preact/signals";
import { useRef } from "preact/hooks";
import { useAction } from "@/api/action";
import { request } from "@/api/client";
import { useResource } from "@/api/resource";
import type { Schemas, Session } from "@/api/types";
import { Button } from "@/components/button";
import { DiffCount } from "@/components/diff";
import { linesOf } from "@/components/diff-lines";
import { Empty, Loading } from "@/components/empty";
import { CheckIcon, InfoIcon } from "@/components/icon";
import { toast, toastError } from "@/components/toast";
import { counted } from "@/format";
import { isReadOnly } from "@/session/actions";
import { now } from "@/state/environment";
import { asPrompt, comments, discard, isSameLine, type LineComment } from "./comments";
import { ChangedFile, CommentBox } from "./file";

export const path = "changes";
export const label = "Changes";
export const order = 30;
export const component = Changes;

type Files = Schemas["ChangedFile"][];

const REFRESH_MILLISECONDS = 10_000;
/** Files past this many lines in all start folded. */
const OPEN_LINES = 1500;

function Changes({ session }: { session: Session }) {
  const own = comments.value.filter((comment) => comment.session === session.id);
  const period = useComputed(() => Math.floor(now.value / REFRESH_MILLISECONDS)).value;
  // The lines hold still while there are comments on them.
  const { data, error } = useResource<Schemas["WorkDiff"]>(
    `/sessions/${session.id}/diff`,
    useHeld(`${session.state} ${period}`, own.length > 0),
  );
  const { busy, run } = useAction(toastError);
  const written = own.filter(({ text }) => text.trim());

  async function send() {
    if (written.length === 0) return;
    const prompt = { text: asPrompt(written), accept_changes: true };
    await request("POST", `/sessions/${session.id}/prompts`, prompt);
    discard(...own);
    toast(`Sent ${counted(written.length, "comment")}`);
  }

  if (error) {
    return (
      <Empty icon={InfoIcon} title="No changes to show">
        {error}
      </Empty>
    );
  }
  if (!data) return <Loading />;
  const { files, base } = data;
  if (files.length === 0 && own.length === 0) {
    return (
      <Empty icon={CheckIcon} title="Nothing has changed yet">
        Commits, edits and new files since <code>{base}</code> appear here.
      </Empty>
    );
  }
  const canComment = !isReadOnly(session);
  let lines = 0;
  return (
    <section
      class="changes"
      aria-label={label}
      onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run(send)}
    >
      <div class="changes-bar">
        <span class="truncate">
          {counted(files.length, "file")} against <code>{base}</code>
        </span>
        <DiffCount added={total(files, "added")} removed={total(files, "removed")} />
        {written.length > 0 ? (
          <Button variant="primary" disabled={busy} title="Ctrl+Enter" onClick={() => run(send)}>
            Send {counted(written.length, "comment")}
          </Button>
        ) : (
          canComment && <span class="changes-hint">Use + on a line to comment</span>
        )}
      </div>
      <div class="changes-files">
        {own
          .filter((comment) => isAdrift(comment, files))
          .map((comment, index) => (
            <CommentBox key={index} comment={comment} adrift />
          ))}
        {files.map((file) => {
          const size = (file.added ?? 0) + (file.removed ?? 0);
          const startsOpen = file.status !== "deleted" && lines + size <= OPEN_LINES;
          if (startsOpen) lines += size;
          const props = { session: session.id, file, startsOpen, canComment };
          return <ChangedFile key={file.path} {...props} />;
        })}
      </div>
    </section>
  );
}

/** `value`, or what it was before `frozen` became true. */
function useHeld(value: string, frozen: boolean) {
  const latest = useRef(value);
  if (!frozen) latest.current = value;
  return latest.current;
}

function total(files: Files, side: "added" | "removed") {
  return files.reduce((sum, file) => sum + (file[side] ?? 0), 0);
}

/** Its line is no longer in the diff. It is still shown, and still sent. */
function isAdrift({ path, line }: LineComment, files: Files) {
  const hunks = files.find((file) => file.path === path)?.hunks ?? [];
  return !hunks.some((hunk) => linesOf(hunk).some((each) => isSameLine(each, line)));
}
