import "./progress.css";
import type { IndexStatus } from "./status";

const STAGES: Record<string, string> = {
  counting: "Counting",
  archiving: "Copying",
  indexing: "Indexing",
};

export function IndexProgress({ status }: { status?: IndexStatus }) {
  if (!status?.progress) return null;
  const { stage, done_bytes: done, total_bytes: total } = status.progress;
  return (
    <label class="index-progress">
      {STAGES[stage] ?? stage} {Math.floor((100 * done) / (total || 1))}%
      <progress value={done} max={total || 1} />
    </label>
  );
}
