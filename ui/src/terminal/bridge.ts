import type { Terminal } from "@xterm/xterm";
import { openSocket, retryDelay } from "@/api/client";

const RESET = "\x1bc";
const NOT_RUNNING = 4001;

/** Told what to show while the terminal is not live, and null once it is. */
export type OnTrouble = (trouble: string | null) => void;

/** Joins an emulator to a session's terminal, reconnecting until the returned function is called. */
export function bridge(terminal: Terminal, id: string, onTrouble: OnTrouble) {
  const encoder = new TextEncoder();
  let socket: WebSocket;
  let failures = 0;
  let retry = 0;
  /** Keys typed while the first connection opens. Later ones would land on an unseen screen. */
  let early: Uint8Array<ArrayBuffer>[] | null = [];

  function connect() {
    socket = openSocket(`/sessions/${id}/terminal?columns=${terminal.cols}&rows=${terminal.rows}`);
    socket.binaryType = "arraybuffer";
    let drawn = false;
    socket.onopen = () => {
      sendSize();
      for (const bytes of early ?? []) socket.send(bytes);
      early = null;
    };
    socket.onmessage = (event) => {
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
    if (socket.readyState !== WebSocket.OPEN) return;
    socket.send(JSON.stringify({ type: "resize", columns: terminal.cols, rows: terminal.rows }));
  }

  terminal.onData((text) => send(encoder.encode(text)));
  terminal.onBinary((text) => send(Uint8Array.from(text, (byte) => byte.charCodeAt(0))));
  terminal.onResize(sendSize);
  connect();

  return () => {
    clearTimeout(retry);
    socket.onmessage = socket.onclose = null;
    // Browsers log an error for a socket that is closed while it opens.
    if (socket.readyState === WebSocket.CONNECTING) socket.onopen = () => socket.close();
    else socket.close();
  };
}
