import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Schemas } from "@/api/types";
import { Button } from "@/components/button";
import { Diff, DiffCount, type DiffLine } from "@/components/diff";
import { Field } from "@/components/field";
import { ChevronIcon, CloseIcon } from "@/components/icon";
import { comments, discard, isSameLine, type LineComment, numberOf } from "./comments";

interface Props {
  session: string;
  file: Schemas["ChangedFile"];
  startsOpen: boolean;
  canComment: boolean;
}

export function ChangedFile({ session, file, startsOpen, canComment }: Props) {
  const [open, setOpen] = useState(startsOpen);
  const own = comments.value.filter((each) => each.session === session && each.path === file.path);

  function begin(line: DiffLine) {
    if (own.some((each) => isSameLine(each.line, line))) return;
    comments.value = [...comments.value, { session, path: file.path, line, text: "" }];
  }

  function below(line: DiffLine) {
    const comment = own.find((each) => isSameLine(each.line, line));
    return comment && <CommentBox comment={comment} />;
  }

  return (
    <details
      class="changed-file"
      open={open}
      onToggle={(event) => setOpen(event.currentTarget.open)}
    >
      <summary>
        <ChevronIcon size={12} />
        <bdi class="changed-path">
          {file.old_path && `${file.old_path} → `}
          {file.path}
        </bdi>
        {file.status !== "modified" && <span class="changed-status">{file.status}</span>}
        <DiffCount added={file.added ?? 0} removed={file.removed ?? 0} />
      </summary>
      {open && file.hunks.length > 0 && (
        <Diff
          hunks={file.hunks}
          below={below}
          {...(canComment && { action: { label: "Comment", run: begin } })}
        />
      )}
      {file.hunks.length === 0 && (
        <p>{file.added === null ? "Binary, or too large to compare." : "No line has changed."}</p>
      )}
    </details>
  );
}

/** What is typed is kept at once, so there is nothing to save and nothing to lose. */
export function CommentBox({ comment, adrift }: { comment: LineComment; adrift?: boolean }) {
  const box = useRef<HTMLTextAreaElement>(null);
  const opener = useRef(document.activeElement as HTMLElement | null);
  const number = numberOf(comment.line);
  // biome-ignore lint/correctness/useExhaustiveDependencies: only a new box takes the keyboard
  useLayoutEffect(() => {
    if (comment.text !== "") return;
    box.current?.focus();
    box.current?.closest(".line-comment")?.scrollIntoView({ block: "nearest" });
  }, []);

  function write(text: string) {
    comments.value = comments.value.map((each) => (each === comment ? { ...each, text } : each));
  }

  function close() {
    discard(comment);
    opener.current?.focus();
  }

  function leave(event: KeyboardEvent) {
    if (event.key !== "Escape") return;
    if (comment.text.trim()) opener.current?.focus();
    else close();
  }

  return (
    <div class="line-comment">
      <Field
        label={adrift ? `${comment.path}:${number} has changed since` : `Comment on line ${number}`}
      >
        <textarea
          ref={box}
          rows={2}
          value={comment.text}
          onInput={(event) => write(event.currentTarget.value)}
          onKeyDown={leave}
        />
      </Field>
      <Button variant="quiet" icon={CloseIcon} label="Delete comment" onClick={close} />
    </div>
  );
}
