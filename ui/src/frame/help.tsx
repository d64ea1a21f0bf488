import "./help.css";
import { Dialog, openDialog } from "@/components/dialog";
import { isMac } from "@/state/environment";
import { addShortcuts, shortcuts } from "@/state/shortcuts";

const ALT = isMac ? "⌥" : "Alt";
const COMMAND = isMac ? "⌘" : "Ctrl";
const NAMES: Record<string, string> = {
  ArrowUp: "↑",
  ArrowDown: "↓",
  ArrowLeft: "←",
  ArrowRight: "→",
  Escape: "Esc",
};
const TERMINAL_KEYS = {
  "New line in the prompt": ["Shift", "Enter"],
  "Select any text on screen": [isMac ? ALT : "Shift", "drag"],
  "Copy the selection": [COMMAND, "C"],
  Paste: [COMMAND, "V"],
};

export function openHelp() {
  openDialog(<Help />);
}

addShortcuts({ label: "Show this help", key: "?", run: openHelp });

function Help() {
  return (
    <Dialog title="Keyboard shortcuts" wide>
      <table class="help">
        <thead>
          <tr>
            <th scope="col">Action</th>
            <th scope="col">Key</th>
            <th scope="col">Also in a terminal</th>
          </tr>
        </thead>
        <tbody>
          {shortcuts.map(({ label, key, chord }) => (
            <Row key={label} label={label} plain={[key]} chord={chord && [ALT, "Shift", chord]} />
          ))}
        </tbody>
        <tbody>
          {Object.entries(TERMINAL_KEYS).map(([label, keys]) => (
            <Row key={label} label={label} chord={keys} />
          ))}
        </tbody>
      </table>
    </Dialog>
  );
}

function Row({ label, plain, chord }: { label: string; plain?: string[]; chord?: string[] }) {
  const caps = (keys?: string[]) => keys?.map((key) => <kbd key={key}>{NAMES[key] ?? key}</kbd>);
  return (
    <tr>
      <th scope="row">{label}</th>
      <td>{caps(plain)}</td>
      <td>{caps(chord)}</td>
    </tr>
  );
}
