import type { Terminal } from "@xterm/xterm";
import { openSocket, retryDelay } from "@/api/client";
import type { Schemas } from "@/api/types";

const RESET = "\x1bc";
const NOT_RUNNING = 4001;

/** Told what to show while the terminal is not live, and null once it is. */
export type OnTrouble = (trouble: string | null) => void;

/**
 * Joins an emulator to a session's terminal, reconnecting until the returned function is called.
 * With `follow` the emulator takes the session's size, and not the other way round.
 */
export function bridge(terminal: Terminal, id: string, follow: boolean, onTrouble: OnTrouble) {
  const encoder = new TextEncoder();
  let socket: WebSocket;
  let failures = 0;
  let retry = 0;
  /** Keys typed while the first connection opens. Later ones would land on an unseen screen. */
  let early: Uint8Array<ArrayBuffer>[] | null = [];

  function connect() {
    const size = follow ? "follow=true" : `columns=${terminal.cols}&rows=${terminal.rows}`;
    socket = openSocket(`/sessions/${id}/terminal?${size}&focused=false`);
    socket.binaryType = "arraybuffer";
    let drawn = false;
    socket.onopen = () => {
      sendSize();
      sendFocus();
      for (const bytes of early ?? []) socket.send(bytes);
      early = null;
    };
    socket.onmessage = (event) => {
      if (typeof event.data === "string") {
        const { columns, rows } = JSON.parse(event.data);
        return terminal.resize(columns, rows);
      }
      if (!drawn) {
        drawn = true;
        failures = 0;
        terminal.write(RESET);
        onTrouble(null);
      }
      terminal.write(new Uint8Array(event.data));
    };
    socket.onclose = ({ code }) => {
      early = null;
      onTrouble(code === NOT_RUNNING ? "This session is not running." : "Reconnecting…");
      retry = setTimeout(connect, retryDelay(failures++));
    };
  }

  function send(bytes: Uint8Array<ArrayBuffer>) {
    if (socket.readyState === WebSocket.OPEN) socket.send(bytes);
    else early?.push(bytes);
  }

  function sendSize() {
    if (!follow) tell({ type: "resize", columns: terminal.cols, rows: terminal.rows });
  }

  function sendFocus() {
    const focused = document.hasFocus() && document.activeElement === terminal.textarea;
    tell({ type: "focus", focused });
  }

  function tell(message: Schemas["Resize" | "Focus"]) {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
  }

  terminal.onData((text) => send(encoder.encode(text)));
  terminal.onBinary((text) => send(Uint8Array.from(text, (byte) => byte.charCodeAt(0))));
  terminal.onResize(sendSize);
  terminal.textarea?.addEventListener("focus", sendFocus);
  terminal.textarea?.addEventListener("blur", sendFocus);
  connect();

  return () => {
    clearTimeout(retry);
    socket.onmessage = socket.onclose = null;
    // Browsers log an error for a socket that is closed while it opens.
    if (socket.readyState === WebSocket.CONNECTING) socket.onopen = () => socket.close();
    else socket.close();
  };
}
