import type { ComponentChildren } from "preact";
import { ChevronIcon } from "@/components/icon";
import { useFold } from "./reading";

interface Props {
  /** Unique in the conversation. */
  id: string;
  name: string;
  subject?: string | null;
  /** Whether the subject is code, such as a command or a path. */
  literal?: boolean;
  aside?: ComponentChildren;
  openAtFirst: boolean;
  children: ComponentChildren;
}

/** One quiet line that opens. What it holds is drawn, and fetched, only once it is open. */
export function Fold({ id, name, subject, literal, aside, openAtFirst, children }: Props) {
  const [open, toggle] = useFold(id, openAtFirst);
  return (
    <div class="fold">
      <button type="button" class="fold-line" aria-expanded={open} onClick={toggle}>
        <ChevronIcon size={12} />
        <span class="fold-name truncate">{name}</span>
        <span class="fold-subject truncate" data-literal={literal}>
          {subject}
        </span>
        {aside}
      </button>
      {open && <div class="fold-body">{children}</div>}
    </div>
  );
}
