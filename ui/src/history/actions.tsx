import { request } from "@/api/client";
import { download } from "@/api/download";
import { withQuery } from "@/api/query";
import type { Schemas, Session } from "@/api/types";
import { FormDialog, openDialog } from "@/components/dialog";
import { Field } from "@/components/field";
import { toast } from "@/components/toast";
import { pathOf } from "@/reader/outline";
import { href, navigate } from "@/state/route";
import { applyChanges, sessions } from "@/state/sessions";
import { focusTerminal } from "@/terminal/view";

const FORMATS: Record<Schemas["Format"], string> = {
  html: "Web page (HTML)",
  md: "Markdown",
  jsonl: "Original transcript (JSONL)",
  asf: "Agent Session Format",
  atif: "Agent trajectory (ATIF)",
  messages: "Anthropic API messages",
};

export function enterSession(session: Session) {
  // The stream's copy, if it came first, may be newer than this one.
  if (!sessions.value.has(session.id)) applyChanges(new Map([[session.id, session]]));
  navigate(href("sessions", session.id));
  focusTerminal(session.id);
}

export function runningSessionOf(conversationId: string) {
  return [...sessions.value.values()]
    .map((entry) => entry.value)
    .find((session) => session.running && session.conversation_id === conversationId);
}

/** Goes to the session that has it open, if there is one. The daemon refuses to start a second. */
export async function resumeConversation(id: string) {
  const path = `/sessions/${encodeURIComponent(id)}/resume`;
  enterSession(runningSessionOf(id) ?? (await request<Session>("POST", path, {})));
}

export function askToExport(id: string) {
  function save(text: (field: string) => string) {
    const query = { format: text("format"), redact: text("redact") === "on" };
    return download(withQuery(`${pathOf(id)}/export`, query));
  }
  openDialog(
    <FormDialog title="Export conversation" action="Download" onSubmit={save}>
      <Field label="Format">
        <select name="format">
          {Object.entries(FORMATS).map(([format, name]) => (
            <option key={format} value={format}>
              {name}
            </option>
          ))}
        </select>
      </Field>
      <label class="tick">
        <input type="checkbox" name="redact" />
        Mask secrets, emails and home folders
      </label>
      <p>Masking goes by patterns and can miss things. Read the file before you share it.</p>
    </FormDialog>,
  );
}

export function askToForget(id: string, title: string, then: () => void) {
  async function forget() {
    await request("POST", `/history/${encodeURIComponent(id)}/forget`);
    toast("Forgotten");
    then();
  }
  openDialog(
    <FormDialog title={`Forget “${title}”?`} action="Forget" danger onSubmit={forget}>
      <p>
        Its text is erased from Watchbill’s copy and from search, and is never indexed again. This
        cannot be undone. Claude Code’s own transcript is left alone.
      </p>
    </FormDialog>,
  );
}
