import { UNKNOWN } from "@/format";
import { Bar } from "./bar";
import { openQuota } from "./dialog";
import { percentOf, quota } from "./state";

const SHOWN = { five_hours: "5h", week: "7d" };

/** The two main limits of the account heard from last. */
export function QuotaButton() {
  const limits = quota.value?.accounts[0]?.windows ?? [];
  return (
    <button type="button" class="quota-button" title="Usage limits" onClick={openQuota}>
      <span class="visually-hidden">Usage limits</span>
      {Object.entries(SHOWN).map(([name, label]) => {
        const limit = limits.find((each) => each.name === name && each.model === null);
        const percent = limit ? percentOf(limit) : null;
        return (
          <span key={name}>
            <span class="quota-figure">
              <span>{label}</span> {percent === null ? UNKNOWN : `${percent}%`}
            </span>
            <Bar percent={percent} />
          </span>
        );
      })}
    </button>
  );
}
