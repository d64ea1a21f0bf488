import "./empty.css";
import type { ComponentChildren } from "preact";
import type { Icon } from "./icon";

interface Props {
  icon: Icon;
  title: string;
  action?: ComponentChildren;
  children?: ComponentChildren;
}

/** Fills a pane that has nothing to show, and says what to do next. */
export function Empty({ icon: Glyph, title, action, children }: Props) {
  return (
    <div class="empty">
      <div class="empty-icon">
        <Glyph size={22} />
      </div>
      <h2>{title}</h2>
      <p>{children}</p>
      {action}
    </div>
  );
}

export function Loading() {
  return (
    <div class="empty empty-loading" role="status">
      <p>Loading…</p>
    </div>
  );
}
