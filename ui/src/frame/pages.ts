import { computed, type ReadonlySignal } from "@preact/signals";
import type { ComponentType } from "preact";
import type { Icon } from "@/components/icon";
import { route } from "@/state/route";

/** What `pages/NAME/page.tsx` exports. */
interface Page {
  /** The first segment of its address. */
  path: string;
  label: string;
  icon: Icon;
  order: number;
  component: ComponentType;
  /** A count beside its icon. */
  badge?: ReadonlySignal<number>;
}

export const pages = Object.values(
  import.meta.glob<Page>("../pages/*/page.tsx", { eager: true }),
).sort((a, b) => a.order - b.order);

export const currentPage = computed(
  () => pages.find(({ path }) => path === route.value.segments[0]) ?? pages[0],
);
