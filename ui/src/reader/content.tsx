import type { ComponentChildren } from "preact";
import { Code, Markdown } from "@/components/markdown";
import { counted } from "@/format";
import { useFold, useReading, useWhole } from "./reading";
import type { Media, Message } from "./types";

const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const MOST = {
  markdown: { lines: 400, characters: 30_000 },
  plain: { lines: 30, characters: 3000 },
  code: { lines: 24, characters: 3000 },
};
/** Past this, parsing would hold up the page. */
const MOST_MARKDOWN = 200_000;

interface TextProps {
  /** The message that it belongs to, and its place there. */
  messageId: string;
  place: string;
  text: string;
  style: keyof typeof MOST;
  language?: string;
}

/** Text of any length. A long one shows its start, and the rest on request. */
export function LongText({ messageId, place, text, style, language }: TextProps) {
  const { target, unfoldTarget } = useReading();
  const [open, toggle] = useFold(`${messageId} ${place} all`, unfoldTarget && target === messageId);
  const { lines, characters } = MOST[style];
  const whole = text.trimEnd();
  const start = whole.slice(0, characters).split("\n", lines).join("\n");
  const shown = open ? whole : start;
  return (
    <div class="long-text">
      {style === "code" ? (
        <Code text={shown} language={language} />
      ) : style === "markdown" && shown.length < MOST_MARKDOWN ? (
        <Markdown text={shown} />
      ) : (
        <div class="markdown markdown-plain">{shown}</div>
      )}
      {start.length < whole.length && (
        <button type="button" class="long-text-toggle" aria-expanded={open} onClick={toggle}>
          {open ? "Show less" : `Show all ${counted(whole.split("\n").length, "line")}`}
        </button>
      )}
    </div>
  );
}

/** Only what the transcript itself holds is shown: nothing is fetched from an address in it. */
export function MediaView({ media, id }: { media: Media; id: string }) {
  const [large, toggle] = useFold(`${id} large`, false);
  if (!media.data || !IMAGE_TYPES.includes(media.media_type)) {
    return (
      <p class="reader-aside">Attached, and not shown here: {media.url ?? media.media_type}</p>
    );
  }
  return (
    <button
      type="button"
      class="reader-image"
      aria-pressed={large}
      title="Enlarge"
      onClick={toggle}
    >
      <img src={`data:${media.media_type};base64,${media.data}`} alt="Attachment" />
    </button>
  );
}

interface WholeProps {
  of: Message;
  children: (message: Message) => ComponentChildren;
}

export function Whole({ of, children }: WholeProps) {
  const { message, error } = useWhole(of);
  if (message) return <>{children(message)}</>;
  return (
    <p class={error ? "reader-aside" : "reader-aside empty-loading"} aria-busy={!error}>
      {error ?? "Loading…"}
    </p>
  );
}
