import "./detail.css";
import type { ReadonlySignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { Composer } from "@/answering/composer";
import { RequestCard } from "@/answering/request";
import { canBeSteered } from "@/answering/steering";
import { request } from "@/api/client";
import type { Session } from "@/api/types";
import { Banner } from "@/components/banner";
import { modeName } from "@/format";
import { backgroundWork, Figures } from "@/session/facts";
import { connection } from "@/state/connection";
import { narrow, visible } from "@/state/environment";
import { items } from "@/state/inbox";
import { href, route } from "@/state/route";
import { Header } from "./header";
import { tabs } from "./tabs";

export function Detail({ entry }: { entry: ReadonlySignal<Session> }) {
  const session = entry.value;
  // A phone has no room for the terminal's lines.
  const wanted = route.value.segments[2] ?? (narrow.value ? "conversation" : undefined);
  const current = tabs.find(({ path }) => path === wanted) ?? tabs[0];
  useMarkSeen(session);
  const settings = [
    backgroundWork(session),
    session.mode && modeName(session.mode),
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
      {canBeSteered(session) && <Answering session={session} inTerminal={current === tabs[0]} />}
    </section>
  );
}

function Answering({ session, inTerminal }: { session: Session; inTerminal: boolean }) {
  const open = items.value.filter(
    ({ session_id, request }) => session_id === session.id && (request.held || !inTerminal),
  );
  return (
    <>
      <div class="detail-requests" tabIndex={-1} data-requests>
        {open.map((item) => (
          <RequestCard key={item.request.id} item={item} />
        ))}
      </div>
      <Composer session={session} />
    </>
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
