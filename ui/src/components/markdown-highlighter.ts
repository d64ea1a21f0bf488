import hljs from "highlight.js/lib/common";

const MOST_CHARACTERS = 20_000;

/** Colours a `<code class="language-NAME">`, if that language is known. */
export function highlight(code: Element) {
  const language = code.className.replace("language-", "");
  const text = code.textContent ?? "";
  if (text.length > MOST_CHARACTERS || !hljs.getLanguage(language)) return;
  code.innerHTML = hljs.highlight(text, { language, ignoreIllegals: true }).value;
}
