import "./composer.css";
import "@/components/field.css";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useAction } from "@/api/action";
import { request } from "@/api/client";
import type { Session } from "@/api/types";
import { Banner } from "@/components/banner";
import { Button } from "@/components/button";
import { CloseIcon, icon } from "@/components/icon";
import { toast, toastError } from "@/components/toast";
import { narrow, touch } from "@/state/environment";
import { addShortcuts } from "@/state/shortcuts";
import { BLANK, draftFor, promptOf } from "./draft";
import { imagesIn } from "./images";

const ImageIcon = icon("M2.5 3h11v10h-11ZM2.5 11l3.5-3.5 4 4 1.5-1.5 2 2M10.5 6v.1");
const StopIcon = icon("M4.5 4.5h7v7h-7Z");

addShortcuts({
  label: "Write a message",
  page: "sessions",
  key: "m",
  chord: "ArrowRight",
  run: () => document.querySelector<HTMLElement>(".composer textarea")?.focus(),
});

/** The text box of one session. */
export function Composer({ session }: { session: Session }) {
  const draft = draftFor(session.id);
  const { text, images, changes } = draft.value;
  const { busy, error, run } = useAction();
  const box = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const atWork = session.state === "working" || session.state === "planning";
  const isBlank = !text.trim() && images.length === 0;

  // biome-ignore lint/correctness/useExhaustiveDependencies: the text decides the height
  useLayoutEffect(() => fitToText(box.current), [text]);

  function send() {
    if (isBlank) return;
    run(async () => {
      const prompt = await promptOf(draft);
      if (!prompt) return;
      await request("POST", `/sessions/${session.id}/prompts`, prompt);
      draft.value = BLANK;
      if (atWork) toast("Queued");
    });
  }

  function attach(files: File[], event: Event) {
    if (files.length === 0 || busy) return;
    event.preventDefault();
    draft.value = { ...draft.value, images: [...images, ...files] };
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Escape") box.current?.blur();
    // A phone's keyboard has no Shift+Enter, so there Enter makes a new line.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || touch.value) return;
    event.preventDefault();
    send();
  }

  return (
    <div class="composer">
      {error && <Banner tone="danger">{error}</Banner>}
      {changes.length > 0 && <Banner tone="warning">{changes.join(" ")}</Banner>}
      {images.length > 0 && (
        <div class="composer-images">
          {images.map((image, index) => (
            <Button
              key={image}
              icon={CloseIcon}
              label={`Remove ${image.name}`}
              onClick={() => {
                draft.value = { ...draft.value, images: images.filter((_, at) => at !== index) };
              }}
            >
              {image.name}
            </Button>
          ))}
        </div>
      )}
      <div class="composer-row field">
        <Button
          variant="quiet"
          icon={ImageIcon}
          label="Attach an image"
          onClick={() => picker.current?.click()}
        />
        <input
          ref={picker}
          type="file"
          accept="image/png,image/jpeg,image/gif,image/webp"
          multiple
          hidden
          onChange={(event) => {
            attach([...(event.currentTarget.files ?? [])], event);
            event.currentTarget.value = "";
          }}
        />
        <textarea
          ref={box}
          rows={1}
          aria-label="Message"
          placeholder={atWork ? "Queue a message" : "Send a message"}
          value={text}
          readOnly={busy}
          onInput={({ currentTarget }) => {
            draft.value = { text: currentTarget.value, images, changes: [] };
          }}
          onKeyDown={onKeyDown}
          onPaste={(event) => attach(imagesIn(event.clipboardData), event)}
          onDrop={(event) => attach(imagesIn(event.dataTransfer), event)}
        />
        {atWork && (
          <Button
            icon={StopIcon}
            label="Interrupt"
            onClick={() => request("POST", `/sessions/${session.id}/interrupt`).catch(toastError)}
          >
            {!narrow.value && "Interrupt"}
          </Button>
        )}
        <Button variant="primary" disabled={busy || isBlank} onClick={send}>
          {changes.length > 0 ? "Send anyway" : "Send"}
        </Button>
      </div>
    </div>
  );
}

function fitToText(box: HTMLTextAreaElement | null) {
  if (!box) return;
  box.style.height = "0";
  box.style.height = `${box.scrollHeight + box.offsetHeight - box.clientHeight}px`;
}
