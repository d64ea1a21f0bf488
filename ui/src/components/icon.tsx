import type { FunctionComponent } from "preact";

export type Icon = FunctionComponent<{ size?: number }>;

/** An icon from a stroked path on a 16 by 16 grid. Define yours beside the code that uses it. */
export function icon(path: string): Icon {
  return ({ size = 16 }) => (
    <svg
      class="icon"
      width={size}
      height={size}
      viewBox="0 0 16 16"
      fill="none"
      stroke="currentColor"
      stroke-width="1.4"
      stroke-linecap="round"
      stroke-linejoin="round"
      aria-hidden="true"
    >
      <path d={path} />
    </svg>
  );
}

/** The outline of a circle that fills the grid, to start a path with. */
export const RING = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2Z";

export const BackIcon = icon("M10 3.5 5.5 8l4.5 4.5");
export const BranchIcon = icon("M4.5 2v12M11.5 3v1.5c0 4-7 2.5-7 6.5");
export const CheckIcon = icon("m3.5 8.5 3 3 6-7");
export const ChevronIcon = icon("m6 4 4 4-4 4");
export const CloseIcon = icon("m4 4 8 8m0-8-8 8");
export const FolderIcon = icon(
  "M2 4.5a1 1 0 0 1 1-1h3L7.5 5H13a1 1 0 0 1 1 1v5.5a1 1 0 0 1-1 1H3a1 1 0 0 1-1-1Z",
);
export const InfoIcon = icon(`${RING}M8 7.5V11M8 5.2v.1`);
export const MoreIcon = icon("M3 7.7h.6v.6H3ZM7.7 7.7h.6v.6h-.6ZM12.4 7.7h.6v.6h-.6Z");
export const PlayIcon = icon("M5 3.5v9L12 8Z");
export const PlusIcon = icon("M8 3.5v9M3.5 8h9");
export const WarningIcon = icon("M8 2.5 14 13H2ZM8 6.7v2.6M8 11.1v.1");
