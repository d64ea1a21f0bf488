import "./banner.css";
import type { ComponentChildren } from "preact";
import { InfoIcon, WarningIcon } from "./icon";

interface Props {
  tone: "info" | "warning" | "danger";
  children: ComponentChildren;
}

export function Banner({ tone, children }: Props) {
  return (
    <div class="banner" data-tone={tone} role={tone === "danger" ? "alert" : "status"}>
      {tone === "info" ? <InfoIcon /> : <WarningIcon />}
      <p>{children}</p>
    </div>
  );
}
