import "./button.css";
import type { ButtonHTMLAttributes } from "preact";
import type { Icon } from "./icon";

interface Props extends ButtonHTMLAttributes<HTMLButtonElement> {
  variant?: "plain" | "primary" | "danger" | "quiet";
  icon?: Icon;
  /** Names a button that shows only its icon. */
  label?: string;
}

export function Button({ variant = "plain", icon: Glyph, label, children, ...rest }: Props) {
  return (
    <button
      type="button"
      class={children ? "button" : "button button-square"}
      data-variant={variant}
      aria-label={label}
      title={label}
      {...rest}
    >
      {Glyph && <Glyph />}
      {children}
    </button>
  );
}
