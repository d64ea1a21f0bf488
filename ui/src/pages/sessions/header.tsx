import { useAction } from "@/api/action";
import type { Session } from "@/api/types";
import { Button } from "@/components/button";
import { BackIcon, icon, MoreIcon, PlayIcon } from "@/components/icon";
import { Menu, type MenuItem } from "@/components/menu";
import { Place } from "@/components/place";
import { toastError } from "@/components/toast";
import { askToFork, askToRename, askToStop, isReadOnly, resume } from "@/session/actions";
import { askToRemove } from "@/session/removal";
import { Elapsed, StateIcon, StateLabel } from "@/session/state";
import { narrow } from "@/state/environment";
import { href, navigate } from "@/state/route";

const ForkIcon = icon("M8 14V8.5L3.5 3M8 8.5 12.5 3M3 6.5v-4h3.5M13 6.5v-4H9.5");
const PencilIcon = icon("m2.5 13.5.7-3.2 7.8-7.8L13.5 5l-7.8 7.8Z");
const StopIcon = icon("M4 4h8v8H4Z");
const TrashIcon = icon("M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9");

export function Header({ session }: { session: Session }) {
  const { running } = session;
  const items: MenuItem[] = [
    { label: "Rename", icon: PencilIcon, run: () => askToRename(session) },
    { label: "Fork", icon: ForkIcon, run: () => askToFork(session) },
  ];
  if (!isReadOnly(session)) {
    if (running) items.push({ label: "Stop", icon: StopIcon, run: () => askToStop(session) });
    items.push({ label: "Remove", icon: TrashIcon, run: () => askToRemove(session), danger: true });
  }
  return (
    <header class="bar detail-header">
      {narrow.value && (
        <Button
          variant="quiet"
          icon={BackIcon}
          label="All sessions"
          onClick={() => navigate(href("sessions"))}
        />
      )}
      <h2>
        <button type="button" class="truncate" title="Rename" onClick={() => askToRename(session)}>
          {session.title}
        </button>
      </h2>
      <Place {...session} />
      <a class="detail-state" href={href("sessions", session.id, "why")} title="Why this state?">
        <StateIcon of={session} />
        <StateLabel of={session} />
        <Elapsed since={session.since} />
      </a>
      {!running && <ResumeButton session={session} />}
      <Menu label="Session actions" icon={MoreIcon} items={items} />
    </header>
  );
}

function ResumeButton({ session }: { session: Session }) {
  const { busy, run } = useAction(toastError);
  return (
    <Button
      variant="primary"
      icon={PlayIcon}
      disabled={busy}
      onClick={() => run(() => resume(session))}
    >
      Resume
    </Button>
  );
}
