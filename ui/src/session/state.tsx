import "./state.css";
import { useComputed } from "@preact/signals";
import type { Session } from "@/api/types";
import { icon, RING } from "@/components/icon";
import { duration } from "@/format";
import { now } from "@/state/environment";

type Standing = Pick<Session, "state"> & Partial<Pick<Session, "reason" | "unread" | "restorable">>;

const DASHED_RING =
  "M6.5 2.2a6 6 0 0 1 3 0M12.2 3.7a6 6 0 0 1 1.6 2.8M13.8 9.5a6 6 0 0 1-1.6 2.8M9.5 13.8a6 6 0 0 1-3 0M3.8 12.3a6 6 0 0 1-1.6-2.8M2.2 6.5a6 6 0 0 1 1.6-2.8";

/** Each has its own shape, so that colour is never the only sign. None moves: this is open all day. */
const LOOKS = {
  starting: { label: "Starting", icon: icon(DASHED_RING) },
  working: { label: "Working", icon: icon(`${RING}M8 5a3 3 0 0 1 0 6ZM9.3 6v4`) },
  planning: { label: "Planning", icon: icon(`${RING}M5.7 6.6h4.6M5.7 9.4h2.8`) },
  needs_input: { label: "Needs input", icon: icon(`${RING}M8 5v3.5M8 10.9v.1`) },
  finished: { label: "Finished", icon: icon(`${RING}M5.5 8.2l1.8 1.8 3.2-3.7`) },
  idle: { label: "Idle", icon: icon(RING) },
  failed: { label: "Failed", icon: icon(`${RING}M6 6l4 4m0-4-4 4`) },
  ended: { label: "Ended", icon: icon(`${RING}M5.5 8h5`) },
};

const REASONS = {
  permission: "Permission",
  question: "Question",
  plan: "Plan ready",
  dialog: "Dialog",
};

function lookOf({ state, unread }: Standing) {
  return state === "idle" && unread ? "finished" : state;
}

export function StateIcon({ of }: { of: Standing }) {
  const Glyph = LOOKS[lookOf(of)].icon;
  return (
    <span class="state" data-look={lookOf(of)}>
      <Glyph />
    </span>
  );
}

export function StateLabel({ of }: { of: Standing }) {
  const label = of.restorable ? "Cut off" : LOOKS[lookOf(of)].label;
  return (
    <span class="state" data-look={lookOf(of)}>
      {of.reason ? REASONS[of.reason] : label}
    </span>
  );
}

export function Elapsed({ since }: { since: string }) {
  return <Ticking key={since} since={since} />;
}

function Ticking({ since }: { since: string }) {
  const text = useComputed(() => duration(now.value - Date.parse(since)));
  return <time dateTime={since}>{text}</time>;
}
