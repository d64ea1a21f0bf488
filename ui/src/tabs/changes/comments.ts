import { effect, signal } from "@preact/signals";
import type { DiffLine } from "@/components/diff";

export interface LineComment {
  session: string;
  path: string;
  line: DiffLine;
  text: string;
}

const KEY = "watchbill.comments.1";

/** Comments not yet sent. They outlast a change of tab and a reload. */
export const comments = signal<LineComment[]>(JSON.parse(sessionStorage.getItem(KEY) ?? "[]"));
effect(() => sessionStorage.setItem(KEY, JSON.stringify(comments.value)));

export function isSameLine(a: DiffLine, b: DiffLine) {
  return a.kind === b.kind && numberOf(a) === numberOf(b) && a.text === b.text;
}

export function numberOf(line: DiffLine) {
  return line.new ?? line.old ?? 0;
}

export function discard(...gone: LineComment[]) {
  comments.value = comments.value.filter((comment) => !gone.includes(comment));
}

/** Each quotes its line, since the number may have moved by the time it is read. */
export function asPrompt(all: LineComment[]) {
  const parts = all
    .toSorted((a, b) => a.path.localeCompare(b.path) || numberOf(a.line) - numberOf(b.line))
    .map(({ path, line, text }) => {
      const place = `${path}:${numberOf(line)}${line.kind === "removed" ? " (removed line)" : ""}`;
      return `${place}\n> ${line.text.trim().slice(0, 300)}\n${text.trim()}`;
    });
  return ["Please address these review comments on your changes.", ...parts].join("\n\n");
}
