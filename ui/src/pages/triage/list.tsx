import { useLayoutEffect } from "preact/hooks";
import { request } from "@/api/client";
import type { Schemas } from "@/api/types";
import { Banner } from "@/components/banner";
import { Button } from "@/components/button";
import { FolderIcon, icon } from "@/components/icon";
import { navigate } from "@/state/route";
import { reload, useAction } from "./action";
import { apiFor, pageFor } from "./address";
import { openProjectDialog } from "./project";
import { byline, RouteBadge } from "./verdict";

const FetchIcon = icon("M13.5 8a5.5 5.5 0 1 1-1.8-4.1M13.5 2.5v3h-3");
const STEPS: Record<string, number> = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 };

interface Props {
  board: Schemas["IssueBoard"];
  selected?: number;
}

export function List({ board, selected }: Props) {
  const { directory, issues } = board;
  const { busy, error, run } = useAction();
  const fetchAgain = () => run(() => request("POST", apiFor(directory, "fetch")).then(reload));
  const fetched = new Date(board.fetched_at).toLocaleString([], {
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
  });

  // Filing removes the form that had the focus. The keyboard goes on from the next issue.
  useLayoutEffect(() => {
    if (!selected || document.activeElement !== document.body) return;
    document.querySelector<HTMLElement>(".triage-row[aria-current]")?.focus();
  }, [selected]);

  function step(event: KeyboardEvent, place: number) {
    const target = place + (STEPS[event.key] ?? Number.NaN);
    const issue = issues[target];
    if (!issue) return;
    event.preventDefault();
    document.querySelectorAll<HTMLElement>(".triage-row")[target]?.focus();
    if (selected) navigate(pageFor(directory, issue.number), { replace: true });
  }

  return (
    <div class="triage-list">
      <div class="bar">
        <h2 class="truncate">{board.repository}</h2>
        <Button
          variant="quiet"
          icon={FolderIcon}
          label="Choose a project"
          onClick={openProjectDialog}
        />
        <Button icon={FetchIcon} onClick={fetchAgain}>
          {busy ? "Fetching…" : "Fetch"}
        </Button>
      </div>
      {error && <Banner tone="danger">{error}</Banner>}
      <p class="triage-count">
        {issues.length} to triage · {board.policy} policy · fetched {fetched}
      </p>
      <nav aria-label="Issues">
        {issues.map((row, place) => (
          <a
            key={row.number}
            class="triage-row"
            href={pageFor(directory, row.number)}
            aria-current={row.number === selected || undefined}
            tabIndex={(selected ? row.number === selected : place === 0) ? 0 : -1}
            onKeyDown={(event) => step(event, place)}
          >
            <bdi class="truncate">{row.title || "Untitled"}</bdi>
            <RouteBadge row={row} />
            <small class="truncate">
              #{row.number} · {byline(row)}
            </small>
            <small>{row.proposed && "Proposed"}</small>
          </a>
        ))}
      </nav>
    </div>
  );
}
