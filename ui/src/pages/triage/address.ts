import { href } from "@/state/route";

/** The page's own address, for a project and one of its issues. */
export function pageFor(directory: string, number?: number) {
  return href("triage", ...(number ? [String(number)] : [])) + within(directory);
}

export function apiFor(directory: string, path: string) {
  return `/triage/${path}${within(directory)}`;
}

function within(directory: string) {
  return `?${new URLSearchParams({ directory })}`;
}
