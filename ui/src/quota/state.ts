import { computed, effect, signal } from "@preact/signals";
import { request } from "@/api/client";
import type { Schemas } from "@/api/types";
import { connection } from "@/state/connection";
import { now } from "@/state/environment";

export type Limit = Schemas["Window"];

const REFRESH_MILLISECONDS = 30_000;
const NEARLY_SPENT_PERCENT = 80;
const NAMES: Record<string, string> = { five_hours: "5 hours", week: "Week", spend: "Spend" };

export const quota = signal<Schemas["Quota"] | null>(null);

export async function readQuota({ refresh = false } = {}) {
  quota.value = await request(refresh ? "POST" : "GET", refresh ? "/quota/refresh" : "/quota");
}

const period = computed(() => Math.floor(now.value / REFRESH_MILLISECONDS));
effect(() => {
  // If this fails, the last figures stand until they expire.
  if (connection.value === "live" && period.value) readQuota().catch(() => {});
});

export function nameOf({ name, model }: Limit) {
  return [NAMES[name] ?? name, model].filter(Boolean).join(", ");
}

/** Null if it is unknown, or its window has reset since it was read. */
export function percentOf({ used_percent: percent, resets_at: reset }: Limit) {
  const expired = reset !== null && Date.parse(reset) <= now.value;
  return percent === null || expired ? null : Math.round(percent);
}

export function levelOf(percent: number | null) {
  if (percent === null) return "unknown";
  if (percent >= 100) return "spent";
  return percent >= NEARLY_SPENT_PERCENT ? "high" : "low";
}
