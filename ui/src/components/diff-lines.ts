import { structuredPatch } from "diff";

/** A hunk of a unified patch. Each line starts with a space, `+`, `-` or `\`. */
export interface Hunk {
  old_start: number;
  new_start: number;
  lines: string[];
}

export interface DiffLine {
  kind: "context" | "added" | "removed" | "note";
  /** Its number on each side, or null on a side that lacks it. */
  old: number | null;
  new: number | null;
  text: string;
  /** The stretch that differs from the line it replaces or is replaced by. */
  changed?: [start: number, end: number];
}

const KINDS: Record<string, DiffLine["kind"]> = { "+": "added", "-": "removed", "\\": "note" };
const COMPARE_MILLISECONDS = 200;

/** Texts too different to compare in a moment show as removed whole and added whole. */
export function hunksBetween(before: string, after: string): Hunk[] {
  const options = { context: 3, timeout: COMPARE_MILLISECONDS };
  const patch = structuredPatch("", "", ended(before), ended(after), "", "", options);
  if (!patch) {
    const signed = (sign: string, text: string) => text.split("\n").map((line) => sign + line);
    return [{ old_start: 1, new_start: 1, lines: [...signed("-", before), ...signed("+", after)] }];
  }
  return patch.hunks.map(({ oldStart, newStart, lines }) => ({
    old_start: oldStart,
    new_start: newStart,
    lines,
  }));
}

export function linesOf(hunk: Hunk): DiffLine[] {
  let { old_start: before, new_start: after } = hunk;
  const lines = hunk.lines.map((line): DiffLine => {
    const kind = KINDS[line.charAt(0)] ?? "context";
    return {
      kind,
      old: kind === "context" || kind === "removed" ? before++ : null,
      new: kind === "context" || kind === "added" ? after++ : null,
      text: line.slice(1),
    };
  });
  markChanges(lines);
  return lines;
}

/** Where some lines give way to as many others, each is taken to be a rewrite of its partner. */
function markChanges(lines: DiffLine[]) {
  const signs = lines.map(({ kind }) => kind.charAt(0)).join("");
  for (const { index, 1: removed = "", 2: added = "" } of signs.matchAll(/(r+)(a*)/g)) {
    if (removed.length !== added.length) continue;
    for (let at = index; at < index + removed.length; at++) {
      markPair(lines[at] as DiffLine, lines[at + removed.length] as DiffLine);
    }
  }
}

function markPair(removed: DiffLine, added: DiffLine) {
  const [before, after] = [words(removed.text), words(added.text)];
  const most = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < most && before[head] === after[head]) head++;
  while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const start = before.slice(0, head).join("");
  const end = before.slice(before.length - tail).join("");
  if (!(start + end).trim()) return;
  for (const line of [removed, added]) line.changed = [start.length, line.text.length - end.length];
}

function words(text: string) {
  return text.match(/[\p{L}\p{N}_]+|./gsu) ?? [];
}

function ended(text: string) {
  return text === "" || text.endsWith("\n") ? text : `${text}\n`;
}
