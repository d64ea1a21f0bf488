import { request } from "@/api/client";
import type { Session } from "@/api/types";
import { FormDialog, openDialog } from "@/components/dialog";
import { Field } from "@/components/field";
import { href, navigate } from "@/state/route";
import { focusTerminal } from "@/terminal/view";

/** It runs in a terminal that is not ours. */
export function isReadOnly(session: Session) {
  return session.outside && session.running;
}

export async function resume({ id }: Session) {
  await request("POST", `/sessions/${id}/resume`, {});
  focusTerminal(id);
}

export function askToRename({ id, title }: Session) {
  openDialog(
    <FormDialog
      title="Rename session"
      action="Rename"
      onSubmit={(text) => request("PATCH", `/sessions/${id}`, { title: text("title") })}
    >
      <TitleField value={title} />
    </FormDialog>,
  );
}

export function askToFork({ id, title }: Session) {
  async function fork(text: (field: string) => string) {
    const copy = await request<Session>("POST", `/sessions/${id}/fork`, { title: text("title") });
    navigate(href("sessions", copy.id));
    focusTerminal(copy.id);
  }
  openDialog(
    <FormDialog title={`Fork “${title}”`} action="Fork" onSubmit={fork}>
      <p>The new session starts with a copy of this conversation, and works in the same folder.</p>
      <TitleField value={`${title} (fork)`} />
    </FormDialog>,
  );
}

export function askToStop({ id, title }: Session) {
  openDialog(
    <FormDialog
      title={`Stop “${title}”?`}
      action="Stop"
      danger
      onSubmit={() => request("POST", `/sessions/${id}/stop`)}
    >
      <p>Whatever it is doing is cut short. You can resume the conversation later.</p>
    </FormDialog>,
  );
}

function TitleField({ value }: { value: string }) {
  return (
    <Field label="Title">
      <input
        name="title"
        defaultValue={value}
        required
        autocomplete="off"
        onFocus={(event) => event.currentTarget.select()}
      />
    </Field>
  );
}
