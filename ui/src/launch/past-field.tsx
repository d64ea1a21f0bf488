import { useLatest } from "@/api/latest";
import { withQuery } from "@/api/query";
import type { Schemas } from "@/api/types";
import { Field } from "@/components/field";
import { moment } from "@/dates";
import { runningSessionOf } from "@/history/actions";

type Past = Schemas["PastConversation"];

/** The latest in a folder and below it, or anywhere if none is named. */
export function usePastConversations(directory: string) {
  const { data = [] } = useLatest<Past[]>(withQuery("/history", { project: directory }));
  return data.filter((past) => `${past.directory}/`.startsWith(`${directory}/`));
}

interface Props {
  conversations: Past[];
  chosen?: Past;
  onChange: (id: string) => void;
}

export function PastField({ conversations, chosen, onChange }: Props) {
  if (conversations.length === 0) return null;
  return (
    <>
      <Field label="Conversation">
        <select value={chosen?.id ?? ""} onChange={(event) => onChange(event.currentTarget.value)}>
          <option value="">Start a new one</option>
          <optgroup label="Resume">
            {conversations.map(({ id, title, updated }) => (
              <option key={id} value={id}>
                {updated ? `${title} · ${moment(Date.parse(updated))}` : title}
              </option>
            ))}
          </optgroup>
        </select>
      </Field>
      {chosen && (
        <p>
          {runningSessionOf(chosen.id)
            ? "It is open already, so this takes you to its session."
            : `It goes on where it left off, in ${chosen.mode ?? "default"} mode.`}
        </p>
      )}
    </>
  );
}
