import { signal } from "@preact/signals";
import { useState } from "preact/hooks";
import { messageOf } from "@/api/client";

/** Rises after each change, so that the page reads again. */
export const revision = signal(0);

export function reload() {
  revision.value += 1;
}

/** Runs one slow request at a time, and keeps its error for showing. */
export function useAction() {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string | null>(null);

  async function run(action: () => Promise<unknown>) {
    if (busy) return;
    setBusy(true);
    setError(null);
    await action().catch((failure) => setError(messageOf(failure)));
    setBusy(false);
  }
  return { busy, error, run };
}
