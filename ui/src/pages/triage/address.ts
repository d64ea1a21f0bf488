import { withQuery } from "@/api/query";
import { href } from "@/state/route";

/** The page's own address, for a project and one of its issues. */
export function pageFor(directory: string, number?: number) {
  return withQuery(href("triage", ...(number ? [String(number)] : [])), { directory });
}

export function apiFor(directory: string, path: string) {
  return withQuery(`/triage/${path}`, { directory });
}
