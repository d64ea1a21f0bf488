import type { Schemas } from "@/api/types";

type Row = Schemas["IssueRow"];

const ROUTES = { normal: "Normal", facts_only: "Facts only", held: "Held" };

const FLAGS: Record<string, string> = {
  bidi_override: "Text direction is overridden",
  tag_characters: "Invisible tag characters",
  tripwire: "Tripwire phrase",
  zero_width: "Zero-width characters",
  invisible: "Invisible characters",
  non_ascii: "Characters escaped",
  html_escaped: "HTML characters escaped",
  links_stripped: "Links stripped",
  urls_defanged: "URLs defanged",
  body_truncated: "Cut short for the model",
  snapshot_ambiguous: "Snapshot is ambiguous",
  snapshot_unknown_fields: "Snapshot fields dropped",
};

export function RouteBadge({ row }: { row: Row }) {
  return (
    <span class="triage-route" data-route={row.route}>
      {ROUTES[row.route]}
    </span>
  );
}

export function Flags({ row }: { row: Row }) {
  if (row.flags.length === 0) return null;
  return (
    <ul class="triage-flags" aria-label="Flags">
      {row.flags.map((flag) => {
        const [name = flag, detail] = flag.split(":");
        return <li key={flag}>{[FLAGS[name] ?? name, detail].filter(Boolean).join(": ")}</li>;
      })}
    </ul>
  );
}

export function byline({ author, association }: Row) {
  const role = association === "NONE" ? "outsider" : association.toLowerCase().replaceAll("_", " ");
  return `${author || "Deleted user"} · ${role}`;
}
