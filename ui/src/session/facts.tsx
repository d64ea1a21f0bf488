import "./facts.css";
import type { ComponentChildren } from "preact";
import type { Session } from "@/api/types";
import { icon } from "@/components/icon";
import { counted, dollars, modelName, UNKNOWN } from "@/format";

const CompactIcon = icon("M3 8h10M5.5 2.5 8 5l2.5-2.5M5.5 13.5 8 11l2.5 2.5");
const NEARLY_FULL_PERCENT = 80;

/** Model, compactions, context and cost. */
export function Figures({ session }: { session: Session }) {
  const { model, compactions, context, cost_usd: cost } = session;
  return (
    <span class="figures">
      {model && (
        <span class="truncate" title={model}>
          {modelName(model)}
        </span>
      )}
      {compactions > 0 && (
        <Figure meaning={counted(compactions, "compaction")}>
          <CompactIcon size={12} />
          {compactions}
        </Figure>
      )}
      <Gauge context={context} />
      <Figure meaning={cost === null ? "Cost unknown" : `Cost ${dollars(cost)}`}>
        {cost === null ? `$${UNKNOWN}` : dollars(cost)}
      </Figure>
    </span>
  );
}

function Gauge({ context }: { context: Session["context"] }) {
  if (!context) {
    return (
      <Figure meaning="Context unknown">
        <span class="gauge gauge-unknown" />
      </Figure>
    );
  }
  const percent = Math.round(context.used_percent);
  const tokens = `${context.tokens.toLocaleString()} of ${context.window.toLocaleString()} tokens`;
  return (
    <Figure meaning={`Context ${percent}% full: ${tokens}`}>
      <span class="gauge" data-full={percent >= NEARLY_FULL_PERCENT}>
        <span style={{ width: `${percent}%` }} />
      </span>
      {percent === 0 && context.tokens > 0 ? "<1" : percent}%
    </Figure>
  );
}

function Figure({ meaning, children }: { meaning: string; children: ComponentChildren }) {
  return (
    <span class="figure" role="img" aria-label={meaning} title={meaning}>
      {children}
    </span>
  );
}

/** What runs beside the main conversation, or nothing. */
export function backgroundWork({ subagents, background_shells: shells }: Session) {
  return [subagents && counted(subagents, "subagent"), shells && counted(shells, "shell")]
    .filter(Boolean)
    .join(", ");
}
