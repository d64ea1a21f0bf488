import { signal } from "@preact/signals";
import type { Schemas } from "@/api/types";

export type Item = Schemas["Item"];

const SETTLE_MILLISECONDS = 400;

/** Every open request, oldest first. */
export const items = signal<Item[]>([]);
/** False for a moment after one has gone: a second click must not answer the next in its place. */
const settled = signal(true);
let timer = 0;

/**
 * The props of a button that answers in one press. Words that a person typed into a card were
 * meant for that card, so forms do without this.
 */
export function onePress(answer: () => void) {
  return { "aria-disabled": !settled.value, onClick: () => settled.value && answer() };
}

export function takeRequests(next: Item[]) {
  const open = new Set(next.map(({ request }) => request.id));
  if (items.value.some(({ request }) => !open.has(request.id))) {
    settled.value = false;
    clearTimeout(timer);
    timer = setTimeout(() => {
      settled.value = true;
    }, SETTLE_MILLISECONDS);
  }
  items.value = next;
}
