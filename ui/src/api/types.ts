import type { components } from "./schema";

export type Schemas = components["schemas"];
export type Session = Schemas["Session"];
export type Message = Schemas["Snapshot"] | Schemas["Changed"];
