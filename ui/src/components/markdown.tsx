import "./markdown.css";
import { signal } from "@preact/signals";
import { useEffect, useMemo, useRef } from "preact/hooks";

const parser = signal<typeof import("./markdown-parser") | null>(null);

/** Fetches the parser. Until it is here, and if it never comes, Markdown shows as plain text. */
export async function loadMarkdown() {
  if (!parser.peek()) parser.value = await import("./markdown-parser").catch(() => null);
}

/** Safe for anyone's text: HTML stays text, links lead only outward, and no image is fetched. */
export function Markdown({ text }: { text: string }) {
  const element = useRef<HTMLDivElement>(null);
  const toHtml = parser.value?.toHtml;
  const html = useMemo(() => toHtml?.(text), [toHtml, text]);
  useEffect(() => {
    if (html === undefined) loadMarkdown();
    else highlightWithin(element.current);
  }, [html]);
  if (html === undefined) return <div class="markdown markdown-plain">{text}</div>;
  return (
    <div key="parsed" ref={element} class="markdown" dangerouslySetInnerHTML={{ __html: html }} />
  );
}

/** Text exactly as it is, coloured if `language` (a name or a file's extension) is known. */
export function Code({ text, language }: { text: string; language?: string }) {
  const element = useRef<HTMLPreElement>(null);
  const content = `${language} ${text}`;
  // biome-ignore lint/correctness/useExhaustiveDependencies: new content is a new element to colour
  useEffect(() => highlightWithin(element.current), [content]);
  return (
    <pre ref={element} class="code">
      <code key={content} class={language && `language-${language}`}>
        {text}
      </code>
    </pre>
  );
}

function highlightWithin(element: Element | null) {
  const blocks = [...(element?.querySelectorAll("code[class^=language-]") ?? [])];
  if (blocks.length === 0) return;
  import("./markdown-highlighter").then(
    ({ highlight }) => blocks.forEach(highlight),
    () => {},
  );
}
