import type { Limit } from "./state";

const DAY = 86_400_000;

/** Steps from reading to reading. After a reset nothing is drawn until the next one. */
export function History({ limit: { name, history } }: { limit: Limit }) {
  const days = name === "five_hours" ? 2 : 14;
  const end = Date.now();
  const start = end - days * DAY;
  const place = (time: number) => Math.max(0, ((time - start) / (end - start)) * 100).toFixed(2);
  const steps = history
    .map(({ at, used_percent: percent, resets_at: reset }, index) => {
      const next = [history[index + 1]?.at, reset].flatMap((time) =>
        time ? Date.parse(time) : [],
      );
      return { from: Date.parse(at), to: Math.min(end, ...next), percent };
    })
    .filter(({ to }) => to > start);
  const outline = steps.map(
    ({ from, to, percent }) =>
      `M${place(from)} 100V${100 - Math.min(percent, 100)}H${place(to)}V100Z`,
  );
  const peak = Math.round(Math.max(...steps.map(({ percent }) => percent)));
  const caption = `Last ${days} days${steps.length > 0 ? `, peak ${peak}%` : ""}`;
  return (
    <figure class="quota-history">
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
        <path d={outline.join("")} />
      </svg>
      <figcaption>{caption}</figcaption>
    </figure>
  );
}
