import "./tab.css";
import { useResource } from "@/api/resource";
import type { Schemas, Session } from "@/api/types";
import { Empty, Loading } from "@/components/empty";
import { WarningIcon } from "@/components/icon";
import { Elapsed, StateIcon, StateLabel } from "@/session/state";
import { connection } from "@/state/connection";
import { now } from "@/state/environment";

export const path = "why";
export const label = "Why this state";
export const order = 90;
export const component = Why;

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

function Why({ session }: { session: Session }) {
  // Evidence can arrive without changing the session, so the stream is no cue to read again.
  const { data, error } = useResource<Schemas["Explanation"]>(
    `/sessions/${session.id}/explanation`,
    connection.value === "live" && now.value,
  );
  if (error) {
    return (
      <Empty icon={WarningIcon} title="The evidence did not load">
        {error}
      </Empty>
    );
  }
  if (!data) return <Loading />;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so keys must reach it
    <section class="why" aria-label={label} tabIndex={0}>
      <dl>
        <dt>State</dt>
        <dd>
          <StateLabel of={data.session} /> for <Elapsed since={data.session.since} />
        </dd>
        <dt>Because</dt>
        <dd>{data.cause}</dd>
        <dt>Folder</dt>
        <dd>{session.directory}</dd>
        <dt>Session</dt>
        <dd>{session.id}</dd>
        <dt>Conversation</dt>
        <dd>{session.conversation_id ?? "Unknown"}</dd>
      </dl>
      <table>
        <caption>Evidence, newest first</caption>
        <thead>
          <tr>
            <th scope="col">Time</th>
            <th scope="col">Source</th>
            <th scope="col">What happened</th>
            <th scope="col">State after</th>
          </tr>
        </thead>
        <tbody>
          {data.evidence.toReversed().map((evidence) => (
            <tr key={evidence.sequence}>
              <td>{clock.format(new Date(evidence.at))}</td>
              <td>{evidence.source}</td>
              <td class="why-summary">{evidence.summary}</td>
              <td>
                <span class="why-state">
                  <StateIcon of={evidence} />
                  <StateLabel of={evidence} />
                </span>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
