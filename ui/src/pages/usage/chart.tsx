import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { theme } from "@/state/theme";
import type { Drawing } from "./plot";

const systemChanges = signal(0);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => systemChanges.value++);

interface Props {
  title: string;
  drawing: Drawing;
  /** The figures of the day that is pointed at, or of the whole period. */
  readout: (day: number | null) => ComponentChildren;
}

export function Chart({ title, drawing, readout }: Props) {
  const element = useRef<HTMLDivElement>(null);
  const [pointed, setPointed] = useState<number | null>(null);
  const colors = `${theme.value} ${systemChanges.value}`;
  // biome-ignore lint/correctness/useExhaustiveDependencies: a canvas must be redrawn in new colours
  useEffect(() => {
    const drawn = import("./plot").then(
      ({ plot }) => element.current && plot(element.current, drawing, setPointed),
    );
    return () => void drawn.then((remove) => remove?.());
  }, [drawing, colors]);
  return (
    <section class="usage-chart">
      <header>
        <h3>{title}</h3>
        <p class="usage-readout">{readout(pointed)}</p>
      </header>
      <div
        ref={element}
        role="img"
        aria-label={`${title}. The table below has the figures.`}
        style={{ height: `${drawing.height}px` }}
      />
    </section>
  );
}
