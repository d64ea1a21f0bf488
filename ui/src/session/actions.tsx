import { request } from "@/api/client";
import type { Session } from "@/api/types";
import { FormDialog, openDialog } from "@/components/dialog";
import { Field } from "@/components/field";
import { href, navigate } from "@/state/route";
import { focusTerminal } from "@/terminal/view";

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
      <Field label="Title">
        <input
          name="title"
          defaultValue={title}
          required
          autocomplete="off"
          onFocus={(event) => event.currentTarget.select()}
        />
      </Field>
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

export function askToRemove(session: Session) {
  const { running } = session;
  async function remove() {
    await request("DELETE", `/sessions/${session.id}?force=${running}`);
    navigate(href("sessions"), { replace: true });
  }
  openDialog(
    <FormDialog
      title={`Remove “${session.title}”?`}
      action={running ? "Stop and remove" : "Remove"}
      danger
      onSubmit={remove}
    >
      <p>
        {running && "It is still running, and will be stopped. "}
        It leaves this list. Its folder and its transcript stay.
      </p>
    </FormDialog>,
  );
}
