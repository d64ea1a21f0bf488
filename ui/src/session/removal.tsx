import "./removal.css";
import { useState } from "preact/hooks";
import { request } from "@/api/client";
import { useResource } from "@/api/resource";
import type { Schemas, Session } from "@/api/types";
import { Banner } from "@/components/banner";
import { FormDialog, openDialog } from "@/components/dialog";
import { toast } from "@/components/toast";
import { counted } from "@/format";
import { href, navigate } from "@/state/route";

export function askToRemove(session: Session) {
  openDialog(<RemovalDialog session={session} />);
}

function RemovalDialog({ session: { id, title, running, worktree } }: { session: Session }) {
  const { data } = useResource<Schemas["UnsavedWork"]>(`/sessions/${id}/unsaved-work`);
  const [discard, setDiscard] = useState(false);
  const unsaved = [
    data?.uncommitted_files && counted(data.uncommitted_files, "uncommitted file"),
    data?.unmerged_commits &&
      `${counted(data.unmerged_commits, "commit")} not merged into ${worktree?.base}`,
  ]
    .filter(Boolean)
    .join(" and ");

  // Unless told to discard, the daemon refuses if work has appeared since this was asked.
  async function remove() {
    const options = `stop=${running}&force=${discard}&keep_worktree=${!!unsaved && !discard}`;
    const { notes } = await request<Schemas["Removal"]>("DELETE", `/sessions/${id}?${options}`);
    if (notes.length > 0) toast(notes.join(" "));
    navigate(href("sessions"), { replace: true });
  }

  let fate = "Its folder and its transcript stay.";
  if (worktree && unsaved && !discard) fate = "Its worktree, its branch and its transcript stay.";
  else if (worktree) fate = "Its worktree is deleted. Its transcript stays.";
  return (
    <FormDialog
      title={`Remove “${title}”?`}
      action={running ? "Stop and remove" : "Remove"}
      danger
      onSubmit={remove}
    >
      <p>
        {running && "It is still running, and will be stopped. "}
        It leaves this list. {fate}
      </p>
      {unsaved && (
        <>
          <Banner tone="warning">
            {worktree?.branch} holds {unsaved}.
          </Banner>
          <label class="removal-choice">
            <input type="checkbox" checked={discard} onChange={() => setDiscard(!discard)} />
            Delete the worktree and this work too
          </label>
        </>
      )}
    </FormDialog>
  );
}
