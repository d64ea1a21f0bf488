import MarkdownIt from "markdown-it";

// A link definition draws nothing, so it could hide words from someone who approves a plan.
const parser = new MarkdownIt({ html: false, linkify: true, breaks: true }).disable("reference");
const { escapeHtml } = parser.utils;
const { rules } = parser.renderer;

// `setup.py` and `notes.md` end in country codes, and are not addresses.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
parser.validateLink = (address) => /^(https?:\/\/|mailto:)/i.test(address);

const outward = (address: unknown) => {
  const safe = escapeHtml(String(address));
  return `<a href="${safe}" title="${safe}" target="_blank" rel="noopener noreferrer">`;
};

rules.link_open = (tokens, index) => outward(tokens[index]?.attrGet("href"));

// Fetching an image would tell its host who reads, and whatever the address carries.
rules.image = (tokens, index) => {
  const image = tokens[index];
  return `${outward(image?.attrGet("src"))}${escapeHtml(`Image: ${image?.content || "link"}`)}</a>`;
};

// These are a message's headings, which have no place in the outline of the page.
rules.heading_open = (tokens, index) => `<p class="markdown-${tokens[index]?.tag}">`;
rules.heading_close = () => "</p>";

// The ticks of a to-do list, which CommonMark does not know.
parser.core.ruler.after("block", "tasks", ({ tokens }) => {
  for (const [index, item] of tokens.entries()) {
    const line = tokens[index + 2];
    const box = item.type === "list_item_open" && line?.content.match(/^\[([ x])\] /);
    if (!line || !box) continue;
    item.attrSet("data-done", String(box[1] === "x"));
    line.content = line.content.slice(box[0].length);
  }
});

rules.table_open = () => '<table tabindex="0">';

export function toHtml(text: string) {
  return parser.render(text);
}
