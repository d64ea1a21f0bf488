import type { Terminal } from "@xterm/xterm";
import { toast } from "@/components/toast";
import { isMac } from "@/state/environment";

/** Alt+Enter, which a prompt takes as a new line and tmux passes on as it is. */
const NEW_LINE = "\x1b\r";
const CONTROL_V = "\x16";

/** Makes Shift+Enter, copy and paste work as they do in a desktop terminal. */
export function handleInput(terminal: Terminal) {
  terminal.attachCustomKeyEventHandler((event) => !takeKey(terminal, event));
  terminal.element?.addEventListener("paste", (event) => paste(terminal, event), { capture: true });
  terminal.parser.registerOscHandler(52, (data) => {
    copyForProgram(data);
    return true;
  });
}

/** Whether the key is kept from the emulator. */
function takeKey(terminal: Terminal, event: KeyboardEvent) {
  if (event.altKey || event.metaKey || event.isComposing) return false;
  const pressed = event.type === "keydown";
  if (event.key === "Enter" && event.shiftKey && !event.ctrlKey) {
    event.preventDefault();
    if (pressed) terminal.input(NEW_LINE);
    return true;
  }
  if (isMac || !event.ctrlKey) return false;
  const letter = event.key.toLowerCase();
  if (letter === "c" && (event.shiftKey || terminal.hasSelection())) {
    event.preventDefault();
    if (pressed) copy(terminal.getSelection());
    // The next Ctrl+C interrupts again.
    terminal.clearSelection();
    return true;
  }
  // Left to the browser, Ctrl+V becomes a paste event.
  return letter === "v";
}

function paste(terminal: Terminal, event: ClipboardEvent) {
  event.preventDefault();
  event.stopPropagation();
  const text = event.clipboardData?.getData("text/plain");
  // An escape could end the bracketed paste early, and what follows would act as keys.
  if (text) terminal.paste(text.replaceAll("\x1b", ""));
  // The program reads an image from the clipboard itself.
  else terminal.input(CONTROL_V);
}

/** OSC 52 is `selection;base64`. A `?` there asks to read the clipboard, which is never allowed. */
function copyForProgram(data: string) {
  let bytes: string;
  try {
    bytes = atob(data.slice(data.indexOf(";") + 1));
  } catch {
    return;
  }
  copy(new TextDecoder().decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0))));
}

async function copy(text: string) {
  if (!text) return;
  try {
    await navigator.clipboard.writeText(text);
    toast("Copied");
  } catch {
    toast("The browser did not allow copying to the clipboard.", { failed: true });
  }
}
