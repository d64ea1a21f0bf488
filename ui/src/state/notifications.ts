import { signal } from "@preact/signals";
import type { Schemas } from "@/api/types";
import { href, navigate, route } from "./route";

/** Null where the browser has none, such as on a page that is not served securely. */
export const permission = signal("Notification" in window ? Notification.permission : null);

export async function askForPermission() {
  permission.value = await Notification.requestPermission();
}

export function notify({ cause, session_id, title, body }: Schemas["Notice"]) {
  if (permission.value === null || Notification.permission !== "granted") return;
  const inView = document.hasFocus() && route.value.segments[1] === session_id;
  if (inView) return;
  try {
    // The tag makes several open tabs show it once.
    const shown = new Notification(title, { body, tag: cause });
    shown.onclick = () => {
      focus();
      navigate(href("sessions", session_id));
      shown.close();
    };
  } catch {
    // Android lets only a service worker make one.
    permission.value = null;
  }
}
