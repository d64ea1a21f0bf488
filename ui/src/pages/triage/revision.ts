import { signal } from "@preact/signals";

/** Rises after each change, so that the page reads again. */
export const revision = signal(0);

export function reload() {
  revision.value += 1;
}
