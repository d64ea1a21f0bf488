import "./detail.css";
import type { ReadonlySignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { request } from "@/api/client";
import type { Session } from "@/api/types";
import { Banner } from "@/components/banner";
import { backgroundWork, Figures } from "@/session/facts";
import { connection } from "@/state/connection";
import { visible } from "@/state/environment";
import { href, route } from "@/state/route";
import { Header } from "./header";
import { tabs } from "./tabs";

export function Detail({ entry }: { entry: ReadonlySignal<Session> }) {
  const session = entry.value;
  const current = tabs.find(({ path }) => path === route.value.segments[2]) ?? tabs[0];
  useMarkSeen(session);
  const settings = [
    backgroundWork(session),
    `${session.mode} mode`,
    session.effort && `${session.effort} effort`,
  ];
  return (
    <section class="detail" aria-label="Selected session">
      <Header session={session} />
      <div class="detail-strip">
        <nav aria-label="Views of this session">
          {tabs.map((tab) => (
            <a
              key={tab.path}
              href={href("sessions", session.id, tab.path)}
              aria-current={tab === current || undefined}
            >
              {tab.label}
            </a>
          ))}
        </nav>
        <div class="detail-facts">
          <span class="truncate">{settings.filter(Boolean).join(" · ")}</span>
          <Figures session={session} />
        </div>
      </div>
      {session.warnings.map((warning) => (
        <Banner key={warning} tone="warning">
          {warning}
        </Banner>
      ))}
      {current && <current.component session={session} />}
    </section>
  );
}

function useMarkSeen({ id, unread, since }: Session) {
  const looking = visible.value && connection.value === "live";
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new `since` is a new unread turn
  useEffect(() => {
    // If this fails the session stays unread, and the next connection tries again.
    if (unread && looking) request("POST", `/sessions/${id}/seen`).catch(() => {});
  }, [id, unread, since, looking]);
}
