import { useEffect, useState } from "preact/hooks";
import { request } from "@/api/client";
import type { Schemas } from "@/api/types";
import { visible } from "@/state/environment";

export type IndexStatus = Schemas["IndexStatus"];

const POLL_MILLISECONDS = 1000;

/** Has the daemon look for new work, and follows its index. Read again when `updated` changes. */
export function useIndexStatus() {
  const [status, setStatus] = useState<IndexStatus>();
  useEffect(() => {
    let wanted = true;
    let timer = 0;
    async function poll(method: string) {
      // The frame says when the daemon is away.
      const next =
        visible.peek() &&
        (await request<IndexStatus>(method, "/history/index").catch(() => undefined));
      if (!wanted) return;
      if (next) setStatus((old) => (JSON.stringify(old) === JSON.stringify(next) ? old : next));
      timer = setTimeout(poll, POLL_MILLISECONDS, "GET");
    }
    poll("POST");
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, []);
  return status;
}
