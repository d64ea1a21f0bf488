import type { ComponentType } from "preact";
import type { Session } from "@/api/types";

/** What `tabs/NAME/tab.tsx` exports. */
interface Tab {
  /** The segment after the session's id in the address. */
  path: string;
  label: string;
  order: number;
  component: ComponentType<{ session: Session }>;
}

export const tabs = Object.values(
  import.meta.glob<Tab>("../../tabs/*/tab.tsx", { eager: true }),
).sort((a, b) => a.order - b.order);
