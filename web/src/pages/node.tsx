import { NodeActions } from "../actions/buttons";
import type { LifeCycleStatus, NodeDetail } from "../api/node_types";
import { useApi } from "../api/use_api";
import { count, dateTime } from "../format";
import { NodeAttention } from "../parts/attention";
import { UncheckedPanel } from "../parts/evidence";
import { GpuPlots } from "../parts/gpu_plots";
import { GpuTable } from "../parts/gpu_table";
import { IncidentTimeline } from "../parts/incident_timeline";
import { drainText, NodeHealth, phaseOf } from "../parts/node_state";
import { Orders, Silences } from "../parts/orders";
import { Stays } from "../parts/stays";
import { Steps } from "../parts/steps";
import { Tests } from "../parts/tests";
import { href, pathTo } from "../route";
import { Facts, Loaded, Page, Panel } from "../ui/layout";
import { Ago } from "../ui/links";
import { Notice } from "../ui/status";
import type { PageProps } from "./pages";

const MODES: Record<LifeCycleStatus["mode"], string> = {
  report: "Only reports",
  drain: "Drains",
  full: "Drains, remedies and resumes",
};

function About({ node: { row, ...node } }: { node: NodeDetail }) {
  return (
    <div class="panel panel-body padded alone">
      <Facts
        facts={{
          Cluster: row.cluster ?? false,
          GPUs: row.model ? `${row.gpus} × ${row.model}` : row.gpus,
          Driver: row.driver,
          Agent: node.agent_version || null,
          "On a fault": row.life_cycle ? MODES[row.life_cycle.mode] : "Reports; it has no scheduler",
          "Last heard": <Ago at={row.heard_at} />,
          Joined: dateTime(node.joined_at).slice(0, 16),
        }}
      />
    </div>
  );
}

function History({ node }: { node: NodeDetail }) {
  if (node.problem) return <Notice tone="warn">This node's history cannot be shown: {node.problem}</Notice>;
  return (
    <>
      <IncidentTimeline incidents={node.incidents} hidesNode />
      <Panel title="What gpuward did" width={6} body="scroll">
        <Steps steps={node.steps} hidesNode />
      </Panel>
      <Panel title="GPUs that it has had" width={6} body="flush">
        <Stays stays={node.stays} of="node" />
      </Panel>
      <Panel title="Tests" body="flush">
        <Tests tests={node.tests} />
      </Panel>
      <Panel title="Orders" body="flush">
        <Orders orders={node.orders} />
      </Panel>
    </>
  );
}

export function NodePage({ id: name, query }: PageProps) {
  const answer = useApi<NodeDetail>(pathTo("nodes", name));
  const { data } = answer;
  return (
    <Page
      title={name}
      badges={
        data && (
          <>
            <NodeHealth row={data.row} />
            {phaseOf(data.row)}
          </>
        )
      }
      tools={data && <NodeActions node={data} />}
    >
      <Loaded answer={answer}>
        {(node) => (
          <>
            {drainText(node.row) && <Notice tone="info">{drainText(node.row)}</Notice>}
            {node.is_paused && <Notice tone="info">The agent is paused, and is not reading the GPUs.</Notice>}
            {node.dropped_records > 0 && (
              <Notice tone="info">
                The agent has dropped {count(node.dropped_records, "record")}, so this history has gaps.
              </Notice>
            )}
            <About node={node} />
            {node.attention.length > 0 && (
              <Panel title="Open incidents" body="flush">
                <NodeAttention node={node} />
              </Panel>
            )}
            {node.silences.length > 0 && (
              <Panel title="Silences" body="flush">
                <Silences silences={node.silences} />
              </Panel>
            )}
            <Panel title="GPUs" body="flush" tools={<a href={href("jobs", "", { node: name })}>Jobs on this node</a>}>
              <GpuTable gpus={node.gpus} marked={query.get("gpu")} />
            </Panel>
            <GpuPlots node={name} />
            <History node={node} />
            <UncheckedPanel unchecked={node.unchecked} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
