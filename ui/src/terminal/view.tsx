import "./view.css";
import { signal } from "@preact/signals";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Session } from "@/api/types";
import { narrow, touch } from "@/state/environment";
import type { Emulator } from "./emulator";
import { PALETTES } from "./palettes";

const focusRequest = signal<string | null>(null);

/** Gives a session's terminal the keyboard as soon as it is shown. Null takes the request back. */
export function focusTerminal(id: string | null) {
  focusRequest.value = id;
}

/** A session's live terminal, on the background that the agent draws for. Key it by session. */
export function TerminalView({ session, small = false }: { session: Session; small?: boolean }) {
  const { id } = session;
  const ground = session.theme === "light" ? "light" : "dark";
  // Looking from a phone must not reflow the screen at the desk.
  const follow = narrow.value || touch.value;
  const host = useRef<HTMLDivElement>(null);
  const [emulator, setEmulator] = useState<Emulator | null>(null);
  const [trouble, setTrouble] = useState<string | null>(null);

  useEffect(() => {
    let opened: Emulator | undefined;
    let wanted = true;
    import("./emulator").then(
      ({ openEmulator }) => {
        if (!wanted || !host.current) return;
        opened = openEmulator(host.current, id, {
          small: small || follow,
          follow,
          onTrouble: setTrouble,
        });
        setEmulator(opened);
      },
      () => setTrouble("The terminal did not load. Reload the page."),
    );
    return () => {
      wanted = false;
      opened?.close();
    };
  }, [id, small, follow]);

  useLayoutEffect(() => emulator?.setGround(ground), [emulator, ground]);

  const focusWanted = focusRequest.value === id;
  useEffect(() => {
    if (!emulator || !focusWanted) return;
    emulator.focus();
    focusTerminal(null);
  }, [emulator, focusWanted]);

  return (
    <div class="terminal-view" style={{ background: PALETTES[ground].background }}>
      <div class="terminal-host" ref={host} data-follow={follow} />
      {trouble && (
        <p class="terminal-trouble" role="status">
          {trouble}
        </p>
      )}
    </div>
  );
}
