import type { Schemas } from "@/api/types";

export type Outline = Schemas["Outline"];
export type Conversation = Outline["conversation"];
export type Message = NonNullable<Conversation["messages"]>[number];
export type Part = Message["parts"][number];
export type ToolUse = Extract<Part, { type: "tool" }>;
export type Media = Extract<Part, { type: "media" }>;
export type Subagent = NonNullable<Conversation["subagents"]>[number];

export function textOf(parts: Part[]) {
  return parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n\n");
}

function subagentsOf({ parts }: Message) {
  return parts.flatMap((part) => (part.type === "tool" ? (part.subagents ?? []) : []));
}

/** The ids of the messages and subagents that lead to a message, with its own. Empty if absent. */
export function trailTo(id: string, messages: Message[] = [], agents: Subagent[] = []): string[] {
  for (const message of messages) {
    if (message.id === id) return [id];
    const rest = trailTo(id, [], subagentsOf(message));
    if (rest.length) return [message.id, ...rest];
  }
  for (const agent of agents) {
    const rest = trailTo(id, agent.messages);
    if (rest.length) return [agent.id, ...rest];
  }
  return [];
}
