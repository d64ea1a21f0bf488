import { signal } from "@preact/signals";

/** The address after `#`: `#/sessions/ID?a=b` has the segments `sessions` and `ID`. */
export const route = signal(read());
addEventListener("hashchange", () => {
  route.value = read();
});

export function href(...segments: string[]) {
  return `#/${segments.map(encodeURIComponent).join("/")}`;
}

export function navigate(address: string, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", address);
  route.value = read();
}

function read() {
  const [path = "", ...query] = location.hash.slice(1).split("?");
  return {
    segments: path.split("/").filter(Boolean).map(decode),
    query: new URLSearchParams(query.join("?")),
  };
}

function decode(segment: string) {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}
