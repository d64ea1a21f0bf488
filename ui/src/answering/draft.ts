import { type Signal, signal } from "@preact/signals";
import { request } from "@/api/client";
import { base64 } from "./images";

export interface Draft {
  text: string;
  images: File[];
  /** How the text would be changed. Once this has been shown, sending again accepts it. */
  changes: string[];
}

export const BLANK: Draft = { text: "", images: [], changes: [] };

const drafts = new Map<string, Signal<Draft>>();

/** Kept for as long as the page lives, so that looking at another session loses nothing. */
export function draftFor(key: string) {
  const draft = drafts.get(key) ?? signal(BLANK);
  drafts.set(key, draft);
  return draft;
}

/** The body to send, or null if the draft has changes that the person must see first. */
export async function promptOf(draft: Signal<Draft>) {
  const { text, images, changes: shown } = draft.value;
  const changes = await request<string[]>("POST", "/prompt-changes", { text });
  if (changes.length > 0 && shown.length === 0) {
    draft.value = { ...draft.value, changes };
    return null;
  }
  return { text, images: await Promise.all(images.map(base64)), accept_changes: true };
}
