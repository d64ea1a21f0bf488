import { useState } from "preact/hooks";
import { messageOf } from "./client";

/** Runs one slow request at a time. A failure goes to `onError`, or else is kept for showing. */
export function useAction(onError?: (failure: unknown) => void) {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string | null>(null);

  async function run(action: () => Promise<unknown>) {
    if (busy) return;
    setBusy(true);
    setError(null);
    await action().catch(onError ?? ((failure) => setError(messageOf(failure))));
    setBusy(false);
  }
  return { busy, error, run };
}
