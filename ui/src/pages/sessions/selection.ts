import { computed, signal } from "@preact/signals";
import { href, navigate, route } from "@/state/route";
import { needy, type Place, places } from "@/state/sessions";
import { focusTerminal } from "@/terminal/view";

const HOLD_MILLISECONDS = 1500;

export const selectedId = computed(() => {
  const [page, id] = route.value.segments;
  return page === "sessions" ? id : undefined;
});

const held = signal<Place[] | null>(null);
let release = 0;

/** The list as drawn: by urgency, except while it is held still. */
export const shownPlaces = computed(() => held.value ?? places.value);

/** Keeps rows where they are for a moment, so that none slips from under a pointer or a key. */
export function holdOrder() {
  held.value ??= places.value;
  clearTimeout(release);
  release = setTimeout(() => {
    held.value = null;
  }, HOLD_MILLISECONDS);
}

export function selectNeighbour(step: 1 | -1) {
  holdOrder();
  const all = shownPlaces.value;
  select(all[all.findIndex(({ id }) => id === selectedId.value) + step]);
}

/** Goes to whoever needs a person most, or to the next in line. False if nobody does. */
export function selectNeediest() {
  const all = needy.value;
  select(all[(all.findIndex(({ id }) => id === selectedId.value) + 1) % all.length]);
  return all.length > 0;
}

export function focusRow(id = selectedId.value) {
  focusTerminal(null);
  document.getElementById(`row-${id}`)?.focus();
}

/** The keyboard stays on its side: a letter meant for the list must never reach an agent. */
function select(place: Place | undefined) {
  if (!place) return;
  if (document.activeElement?.closest(".terminal-view")) focusTerminal(place.id);
  else focusRow(place.id);
  navigate(href("sessions", place.id));
}
