import { useMemo } from "preact/hooks";
import { Diff, DiffCount } from "@/components/diff";
import { counted } from "@/format";
import { LongText, MediaView, Whole } from "./content";
import { Fold } from "./fold";
import { Messages } from "./messages";
import { useReading } from "./reading";
import type { Message, Subagent, ToolUse } from "./types";

const DIFF_LINES = 16;

interface Props {
  call: ToolUse;
  message: Message;
}

/** An edit or a plan is open at first, since it is the point. Any other call is folded. */
export function ToolView({ call, message }: Props) {
  const { target, unfoldTarget, trail, directory } = useReading();
  const sought = unfoldTarget && target === message.id;
  const failed = call.result?.is_error ?? false;
  const agents = call.subagents ?? [];
  // A subagent's thread opens with its brief and ends with its report.
  const delegated = lengthOf(agents) > 0;
  const progress = progressOf(call.markdown);
  const selfEvident = Boolean(call.edit || call.markdown) && !failed && agents.length === 0;
  return (
    <Fold
      id={`${message.id} ${call.id}`}
      name={call.name}
      subject={call.path ? relative(call.path, directory) : (progress ?? call.subject)}
      literal={agents.length === 0 && !call.markdown}
      aside={<Outcome call={call} />}
      openAtFirst={sought || (selfEvident && !progress) || agents.some(({ id }) => trail.has(id))}
    >
      {call.edit && <Edit edit={call.edit} whole={sought} />}
      {call.markdown && !delegated && (
        <div class="reader-card">
          <LongText messageId={message.id} place={call.id} text={call.markdown} style="markdown" />
        </div>
      )}
      {agents.map((agent) =>
        agents.length > 1 ? (
          <SubagentView key={agent.id} agent={agent} />
        ) : (
          <Thread key={agent.id} agent={agent} />
        ),
      )}
      {(sought || failed || !(selfEvident || delegated)) && (
        <Whole of={message}>
          {({ parts }) => {
            const whole = parts.find((part) => part.type === "tool" && part.id === call.id);
            return whole?.type === "tool" && <Exchange call={whole} message={message} />;
          }}
        </Whole>
      )}
    </Fold>
  );
}

export function SubagentView({ agent }: { agent: Subagent }) {
  const { trail } = useReading();
  return (
    <Fold
      id={`agent ${agent.id}`}
      name="Subagent"
      subject={agent.description ?? agent.role ?? agent.id}
      aside={<span class="fold-aside">{counted(lengthOf([agent]), "message")}</span>}
      openAtFirst={trail.has(agent.id)}
    >
      <Thread agent={agent} />
    </Fold>
  );
}

function Thread({ agent }: { agent: Subagent }) {
  return (
    <div class="reader-thread">
      <Messages messages={agent.messages ?? []} />
      {!agent.messages?.length && <p class="reader-aside">Its transcript is missing.</p>}
    </div>
  );
}

function Outcome({ call }: { call: ToolUse }) {
  if (call.result?.is_error) return <span class="fold-aside fold-failed">Failed</span>;
  if (call.subagents?.length) {
    return <span class="fold-aside">{counted(lengthOf(call.subagents), "message")}</span>;
  }
  if (!call.result) return <span class="fold-aside">No result</span>;
  if (!call.edit) return null;
  const lines = call.edit.hunks.flatMap((hunk) => hunk.lines);
  const count = (sign: string) => lines.filter((line) => line.startsWith(sign)).length;
  return <DiffCount added={count("+")} removed={count("-")} />;
}

function Edit({ edit, whole }: { edit: NonNullable<ToolUse["edit"]>; whole: boolean }) {
  const hunks = useMemo(
    () =>
      edit.hunks.map(({ lines, old_start, new_start }) => ({
        lines,
        old_start: old_start ?? 1,
        new_start: new_start ?? 1,
      })),
    [edit],
  );
  const numbered = edit.hunks.every(({ new_start }) => new_start != null);
  return <Diff hunks={hunks} numbered={numbered} limit={whole ? undefined : DIFF_LINES} />;
}

function Exchange({ call, message }: Props) {
  const shown = call.edit || call.markdown;
  const onlyPath = call.path && Object.keys(call.input).length === 1;
  const text = (place: string, content: string, language?: string) => (
    <LongText
      key={place}
      messageId={message.id}
      place={`${call.id} ${place}`}
      text={content}
      style="code"
      language={language}
    />
  );
  return (
    <>
      {call.command
        ? text("input", call.command, "bash")
        : !shown && !onlyPath && text("input", JSON.stringify(call.input, null, 2), "json")}
      <div class="reader-result" data-failed={call.result?.is_error}>
        {call.result?.parts.map((part, index) =>
          part.type === "text" ? (
            text(`result ${index}`, part.text || "(no output)")
          ) : (
            <MediaView key={index} media={part} id={`${call.id} ${index}`} />
          ),
        )}
      </div>
    </>
  );
}

/** A to-do list is written again at every step, so it is folded behind its count. */
function progressOf(markdown?: string | null) {
  const items = markdown?.trim().split("\n") ?? [];
  if (items.length === 0 || !items.every((item) => /^- \[.\] /.test(item))) return null;
  return `${items.filter((item) => item.startsWith("- [x]")).length} of ${items.length} done`;
}

function lengthOf(agents: Subagent[]) {
  return agents.flatMap(({ messages = [] }) => messages.filter(({ kind }) => kind !== "context"))
    .length;
}

function relative(path: string, directory: string | null) {
  return directory && path.startsWith(`${directory}/`) ? path.slice(directory.length + 1) : path;
}
