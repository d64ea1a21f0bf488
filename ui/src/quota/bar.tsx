import "./quota.css";
import { levelOf } from "./state";

export function Bar({ percent }: { percent: number | null }) {
  return (
    <span class="quota-bar" data-level={levelOf(percent)}>
      <span style={{ width: `${Math.min(percent ?? 0, 100)}%` }} />
    </span>
  );
}
