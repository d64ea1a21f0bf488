import "./broadcast.css";
import { useState } from "preact/hooks";
import { messageOf, request } from "@/api/client";
import { Button } from "@/components/button";
import { FormDialog, openDialog } from "@/components/dialog";
import { Field } from "@/components/field";
import { icon } from "@/components/icon";
import { toast } from "@/components/toast";
import { counted } from "@/format";
import { StateLabel } from "@/session/state";
import { sessions } from "@/state/sessions";
import { BLANK, draftFor, promptOf } from "./draft";
import { canBeSteered } from "./steering";

const SendIcon = icon("M14 2 7 9m7-7-4.5 12L7 9 2 6.5Z");

export function BroadcastButton() {
  return (
    <Button icon={SendIcon} onClick={() => openDialog(<Broadcast />)}>
      Message several
    </Button>
  );
}

function Broadcast() {
  const draft = draftFor("several");
  const [chosen, setChosen] = useState<string[]>([]);
  const running = [...sessions.value.values()].map(({ value }) => value).filter(canBeSteered);

  async function send() {
    if (chosen.length === 0) throw new Error("Choose at least one session.");
    const prompt = await promptOf(draft);
    if (!prompt) throw new Error(draft.value.changes.join(" "));
    const failures = new Map<string, string>();
    await Promise.all(
      chosen.map((id) =>
        request("POST", `/sessions/${id}/prompts`, prompt).catch((error) =>
          failures.set(id, messageOf(error)),
        ),
      ),
    );
    const sent = `Sent to ${counted(chosen.length - failures.size, "session")}.`;
    // Only those that failed stay chosen, so that trying again doubles nothing.
    setChosen([...failures.keys()]);
    if (failures.size > 0) throw new Error([sent, ...failures.values()].join(" "));
    draft.value = BLANK;
    toast(sent);
  }

  const action = draft.value.changes.length > 0 ? "Send anyway" : "Send";
  return (
    <FormDialog title="Message several sessions" action={action} onSubmit={send}>
      <Field label="Message">
        <textarea
          rows={4}
          required
          value={draft.value.text}
          onInput={({ currentTarget }) => {
            draft.value = { ...BLANK, text: currentTarget.value };
          }}
        />
      </Field>
      <fieldset class="recipients">
        <legend>To</legend>
        {running.length === 0 && <p>No session is running.</p>}
        {running.map((session) => {
          const others = chosen.filter((id) => id !== session.id);
          return (
            <label key={session.id}>
              <input
                type="checkbox"
                checked={chosen.includes(session.id)}
                onChange={({ currentTarget }) =>
                  setChosen(currentTarget.checked ? [...others, session.id] : others)
                }
              />
              <span class="truncate">{session.title}</span>
              <StateLabel of={session} />
            </label>
          );
        })}
      </fieldset>
    </FormDialog>
  );
}
