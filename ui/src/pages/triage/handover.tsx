import { request } from "@/api/client";
import type { Schemas, Session } from "@/api/types";
import { Banner } from "@/components/banner";
import { FormDialog, openDialog } from "@/components/dialog";
import { Field } from "@/components/field";
import { href, navigate } from "@/state/route";
import { applyChanges, sessions } from "@/state/sessions";
import { apiFor } from "./address";

export function openHandover(directory: string, issue: Schemas["IssueDetail"]) {
  const { number } = issue.row;

  async function start() {
    const path = apiFor(directory, `issues/${number}/session`);
    const session = await request<Session>("POST", path, { token: issue.token });
    if (!sessions.value.has(session.id)) applyChanges(new Map([[session.id, session]]));
    navigate(href("sessions", session.id));
  }

  openDialog(
    <FormDialog
      title={`Start a session on #${number}`}
      action="Start in plan mode"
      wide
      danger
      onSubmit={start}
    >
      <Banner tone="warning">
        This ends the quarantine. An agent with your tools will read this text, and may act on
        anything in it. Plan mode holds back edits, but the agent can still read your files.
      </Banner>
      <Field label="The exact prompt">
        <textarea class="triage-prompt" rows={14} readOnly defaultValue={issue.prompt ?? ""} />
      </Field>
    </FormDialog>,
  );
}
