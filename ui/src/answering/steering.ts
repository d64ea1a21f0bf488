import type { Session } from "@/api/types";

/** Whether it has a terminal of ours, to show and to type into. */
export function canBeSteered(session: Session) {
  return session.running && !session.outside;
}
