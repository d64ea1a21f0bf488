import "./page.css";
import { useMemo } from "preact/hooks";
import { download } from "@/api/download";
import { useLatest } from "@/api/latest";
import { withQuery } from "@/api/query";
import { useResource } from "@/api/resource";
import type { Schemas } from "@/api/types";
import { Banner } from "@/components/banner";
import { Button } from "@/components/button";
import { Empty, Loading } from "@/components/empty";
import { icon as drawIcon, WarningIcon } from "@/components/icon";
import { toastError } from "@/components/toast";
import { timezone } from "@/dates";
import { modelName } from "@/format";
import { Chip, type Choice, type Filters, Period, Picker, projectChoices } from "@/history/filters";
import { IndexProgress } from "@/history/progress";
import { useIndexStatus } from "@/history/status";
import { href, navigate, route } from "@/state/route";
import { ByDay, CacheByDay, Shares } from "./charts";
import { COST, compact, money, percent, type Report, TOKENS, whole } from "./figures";
import { GROUPINGS, Table } from "./table";

export const path = "usage";
export const label = "Usage";
export const icon = drawIcon("M3 13.5v-5M6.3 13.5v-11M9.7 13.5V6M13 13.5V9.5");
export const order = 50;
export const component = Usage;

const USUAL_PERIOD = "29d";

function current(): Filters {
  return Object.fromEntries(route.value.query);
}

function change(changes: Filters) {
  navigate(withQuery(href(path), { ...current(), ...changes }), { replace: true });
}

function reportPath(name: string) {
  const { since = USUAL_PERIOD, until, project, model } = current();
  const query = { since: since === "all" ? "" : since, until, project, model, timezone };
  return withQuery(`/usage/${name}`, query);
}

function Usage() {
  const status = useIndexStatus();
  // The figures are counted first, and need not wait for the search index.
  const version = `${status?.updated} ${status?.progress?.stage}`;
  const { data: choices } = useResource<Schemas["FilterChoices"]>("/history/filters", version);
  const shared = { filters: current(), onChange: change };
  const models = choices?.models.map((model): Choice => [model, modelName(model)]);
  return (
    <>
      <header class="bar usage-header">
        <h2>Usage</h2>
        <IndexProgress status={status} />
      </header>
      <div class="filters">
        <Period usual={USUAL_PERIOD} {...shared} />
        <Picker
          name="project"
          label="Project"
          choices={projectChoices(choices?.projects)}
          {...shared}
        />
        <Picker name="model" label="Model" choices={models} {...shared} />
      </div>
      {status?.error && <Banner tone="warning">{status.error}</Banner>}
      <Reports version={version} counting={!status?.updated && !status?.error} />
    </>
  );
}

function Reports({ version, counting }: { version: string; counting: boolean }) {
  const { data: days, error } = useLatest<Report>(reportPath("daily"), version);
  const { data: byModel } = useLatest<Report>(reportPath("model"), version);
  const { data: byProject } = useLatest<Report>(reportPath("project"), version);
  const models = useMemo(() => byModel?.rows.map(({ key }) => key) ?? [], [byModel]);
  if (error) {
    return (
      <Empty icon={WarningIcon} title="The usage did not load">
        {error}
      </Empty>
    );
  }
  if (!days || !byModel || !byProject) return <Loading />;
  if (days.rows.length === 0) {
    return (
      <Empty icon={icon} title={counting ? "Counting your usage" : "No usage in this period"}>
        {counting
          ? "The figures appear here in a moment."
          : "Try a longer period, or fewer filters."}
      </Empty>
    );
  }
  const shared = { models, measure: current().measure === "tokens" ? TOKENS : COST };
  return (
    <div class="usage">
      <Summary report={days} />
      <ByDay report={days} {...shared} />
      <div class="usage-pair">
        <Shares report={byModel} onPick={(model) => change({ model })} {...shared} />
        <Shares report={byProject} onPick={(project) => change({ project })} {...shared} />
      </div>
      <CacheByDay report={days} />
      <Breakdown version={version} />
    </div>
  );
}

function Summary({ report: { totals, unpriced_models: unpriced } }: { report: Report }) {
  const byTokens = current().measure === "tokens";
  const atLeast = unpriced.length > 0 && totals.cost_usd !== null ? "≥ " : "";
  return (
    <section class="usage-summary" aria-label="Totals">
      <div class="usage-figures">
        <button type="button" aria-pressed={!byTokens} onClick={() => change({ measure: "" })}>
          Cost <b>{atLeast + money(totals.cost_usd)}</b>
        </button>
        <button type="button" aria-pressed={byTokens} onClick={() => change({ measure: "tokens" })}>
          Tokens <b>{compact(totals.total_tokens)}</b>
        </button>
        <p>
          Responses <b>{whole(totals.responses)}</b>
        </p>
        <p>
          Cache hit rate <b>{percent(totals.cache_hit_rate)}</b>
        </p>
      </div>
      <p>
        Costs are at API prices. On a subscription they are an equivalent, not a bill.
        {totals.lower_bound &&
          " Some final output counts were never recorded, so output is a floor."}
      </p>
      {unpriced.length > 0 && (
        <Banner tone="warning">
          No price is known for {unpriced.join(", ")}: the tokens are counted, but not the cost. You
          can set a price in the config file.
        </Banner>
      )}
    </section>
  );
}

function Breakdown({ version }: { version: string }) {
  const { by = "daily" } = current();
  const { data, error } = useLatest<Report>(reportPath(encodeURIComponent(by)), version);
  const save = () => download(reportPath(`${encodeURIComponent(by)}/csv`)).catch(toastError);
  return (
    <section class="usage-breakdown">
      <header>
        <h3>Figures by</h3>
        <Chip
          label="Group by"
          value={by}
          choices={Object.entries(GROUPINGS)}
          onChange={(grouping) => change({ by: grouping })}
        />
        <Button onClick={save}>Download CSV</Button>
      </header>
      {error && <Banner tone="danger">{error}</Banner>}
      {data && <Table key={data.grouping} report={data} />}
    </section>
  );
}
