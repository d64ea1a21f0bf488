import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { MessageView } from "./message";
import { useReading } from "./reading";
import { type Message, textOf } from "./types";

const BLOCK_MESSAGES = 10;
/** A list this short is drawn whole, so that the browser's own Find sees all of it. */
const SHORT_LIST = 150;
const NEAR = "1500px 0px";

/** Any number of messages. Only the blocks near the view are in the page; the rest are spacers. */
export function Messages({ messages }: { messages: Message[] }) {
  const { showContext, trail } = useReading();
  const blocks = useMemo(() => {
    const shown = messages.filter(
      ({ kind, id, alternatives }) =>
        kind !== "context" || showContext || trail.has(id) || alternatives?.length,
    );
    return Array.from({ length: Math.ceil(shown.length / BLOCK_MESSAGES) }, (_, index) =>
      shown.slice(index * BLOCK_MESSAGES, (index + 1) * BLOCK_MESSAGES),
    );
  }, [messages, showContext, trail]);
  const short = blocks.length * BLOCK_MESSAGES <= SHORT_LIST;
  return (
    <div class="messages">
      {blocks.map((block, index) => (
        <Block
          key={block[0]?.id}
          messages={block}
          pinned={short || index === blocks.length - 1 || block.some(({ id }) => trail.has(id))}
        />
      ))}
    </div>
  );
}

function Block({ messages, pinned }: { messages: Message[]; pinned: boolean }) {
  const element = useRef<HTMLDivElement>(null);
  const height = useRef<number | null>(null);
  const [near, setNear] = useState(false);
  const drawn = near || pinned;

  useLayoutEffect(() => {
    const block = element.current as HTMLElement;
    return watch(block, (entry) => {
      height.current = entry.boundingClientRect.height;
      setNear(entry.isIntersecting || block.contains(document.activeElement));
    });
  }, []);

  useLayoutEffect(() => {
    if (drawn && element.current && height.current) holdStill(element.current, height.current);
  }, [drawn]);

  if (!drawn) {
    const style = { height: `${height.current ?? guessHeight(messages)}px` };
    return <div ref={element} class="messages-spacer" style={style} />;
  }
  return (
    <div ref={element}>
      {messages.map((message) => (
        <MessageView key={message.id} message={message} />
      ))}
    </div>
  );
}

const observers = new WeakMap<Element, IntersectionObserver>();
const listeners = new WeakMap<Element, (entry: IntersectionObserverEntry) => void>();

function watch(block: Element, listener: (entry: IntersectionObserverEntry) => void) {
  const root = scrollerOf(block);
  const observer =
    observers.get(root) ??
    new IntersectionObserver(
      (entries) => {
        for (const entry of entries) listeners.get(entry.target)?.(entry);
      },
      { root, rootMargin: NEAR },
    );
  observers.set(root, observer);
  listeners.set(block, listener);
  observer.observe(block);
  return () => observer.unobserve(block);
}

/** A block above the view seldom has the height guessed for it. Safari does not make up for that. */
function holdStill(block: HTMLElement, formerHeight: number) {
  const scroller = scrollerOf(block);
  if (getComputedStyle(scroller).overflowAnchor === "auto") return;
  const { top, height } = block.getBoundingClientRect();
  if (top < scroller.getBoundingClientRect().top) scroller.scrollTop += height - formerHeight;
}

function scrollerOf(block: Element) {
  return block.closest(".reader-scroller") as Element;
}

function guessHeight(messages: Message[]) {
  const lines = ({ parts }: Message) => parts.length * 1.5 + textOf(parts).length / 70;
  return Math.round(21 * messages.reduce((sum, message) => sum + lines(message), 0));
}
