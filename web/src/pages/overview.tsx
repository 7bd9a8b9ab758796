import type { Overview } from "../api/fleet_types";
import type { FleetJobList } from "../api/job_types";
import { COSTLY, useApi } from "../api/use_api";
import { since } from "../clock";
import { count, whole } from "../format";
import { MapPanel, useMap } from "../map/map_panel";
import { FleetAttention } from "../parts/attention";
import { FleetStats, ifRead, totalOf } from "../parts/fleet_stats";
import { Steps } from "../parts/steps";
import { WasteBars } from "../parts/waste";
import { href, withQuery } from "../route";
import { Empty, Loaded, Page, Panel } from "../ui/layout";
import { Plot } from "../ui/plot";
import { Welcome } from "./welcome";
import type { PageProps } from "./pages";

/** With more, the map takes the whole width. */
const MOST_GPUS_BESIDE_STEPS = 16_000;

function AttentionPanel({ overview: { attention, attention_count, silenced_count, nodes } }: { overview: Overview }) {
  const note = [
    attention_count > attention.length
      ? `the first ${whole(attention.length)} of ${whole(attention_count)}`
      : attention_count > 0 && count(attention_count, "incident"),
    silenced_count > 0 && `${whole(silenced_count)} silenced`,
  ];
  const tools = <a href={href("incidents")}>All incidents</a>;
  return (
    <Panel title="Needs attention" note={note.filter(Boolean).join(" · ")} tools={tools} width={7} body="scroll">
      {attention.length > 0 ? (
        <FleetAttention list={attention} />
      ) : (
        <Empty icon={nodes.unknown ? "unknown" : "healthy"}>
          <b>Nothing needs attention.</b>
          {nodes.unknown > 0 && <p>The state of {count(nodes.unknown, "node")} is unknown.</p>}
        </Empty>
      )}
    </Panel>
  );
}

function UsePlot({ overview: { trend }, width }: { overview: Overview; width: 4 | 7 }) {
  const lines = [
    { name: "Held by jobs", values: trend.map((at) => ifRead(at, "held_gpus")) },
    { name: "Held but idle", values: trend.map((at) => ifRead(at, "idle_held_gpus")) },
  ];
  return <Plot title="GPUs in use" width={width} times={trend.map(({ at }) => at)} lines={lines} format={whole} />;
}

export function OverviewPage({ query, overview: answer }: PageProps) {
  const map = useMap(query);
  // It waits for the map, so as not to be in its way.
  const waste = useApi<FleetJobList>(
    map.data || map.error ? withQuery("jobs", { by: "user", since: since(86400), limit: 6 }) : null,
    COSTLY,
  );
  const content = (overview: Overview) => {
    if (totalOf(overview.nodes) === 0) return <Welcome />;
    const isLarge = totalOf(overview.gpus) > MOST_GPUS_BESIDE_STEPS;
    return (
      <>
        <AttentionPanel overview={overview} />
        <FleetStats overview={overview} lastDay={waste.data?.total} />
        <MapPanel answer={map} query={query} wantedHeight={isLarge ? 480 : 350} width={isLarge ? 12 : 7} />
        <Panel title="What gpuward did" width={isLarge ? 4 : 5} body="scroll">
          <Steps steps={overview.steps} />
        </Panel>
        <UsePlot overview={overview} width={isLarge ? 4 : 7} />
        <Panel
          title="Waste by user"
          note="GPU-hours, the last day's jobs"
          width={isLarge ? 4 : 5}
          tools={<a href={href("jobs")}>All jobs</a>}
        >
          <Loaded answer={waste}>
            {(list) => <WasteBars list={list} by="user" linkTo={(user) => href("jobs", "", { user })} />}
          </Loaded>
        </Panel>
      </>
    );
  };
  return (
    <Page title="Overview">
      <Loaded answer={answer}>{content}</Loaded>
    </Page>
  );
}
