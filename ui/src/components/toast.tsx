import "./toast.css";
import { signal } from "@preact/signals";
import { messageOf } from "@/api/client";
import { CheckIcon, WarningIcon } from "./icon";

const shown = signal<{ text: string; failed: boolean } | null>(null);
let timer = 0;

export function toast(text: string, { failed = false } = {}) {
  shown.value = { text, failed };
  clearTimeout(timer);
  timer = setTimeout(dismiss, failed ? 8000 : 2000);
}

export function toastError(error: unknown) {
  toast(messageOf(error), { failed: true });
}

function dismiss() {
  shown.value = null;
}

export function ToastOutlet() {
  const current = shown.value;
  return (
    <div role="status">
      {current && (
        <div class="toast" data-failed={current.failed}>
          {current.failed ? <WarningIcon /> : <CheckIcon />}
          {current.text}
        </div>
      )}
    </div>
  );
}
