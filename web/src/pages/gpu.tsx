import type { GpuDetail } from "../api/node_types";
import { useApi } from "../api/use_api";
import { celsius, memory, percent, watts } from "../format";
import { EvidenceLines } from "../parts/evidence";
import { GpuPlots } from "../parts/gpu_plots";
import { IncidentTimeline } from "../parts/incident_timeline";
import { Stays } from "../parts/stays";
import { Tests } from "../parts/tests";
import { TicketPanel } from "../parts/ticket";
import { chosen, href, pathTo } from "../route";
import { Segments } from "../ui/filters";
import { Facts, Loaded, Page, Panel } from "../ui/layout";
import { gpuName, NodeLink, UserLink } from "../ui/links";
import { Stat } from "../ui/stat";
import { Badge, VerdictBadge } from "../ui/status";
import type { PageProps } from "./pages";

const VIEWS = { state: "State and history", ticket: "Hardware ticket" };

function About({
  detail: {
    state: { gpu, now, lab_group },
    node,
    driver,
  },
}: {
  detail: GpuDetail;
}) {
  return (
    <div class="panel panel-body padded alone">
      <Facts
        facts={{
          Model: gpu.name,
          Node: node && <NodeLink name={node} />,
          Serial: gpu.serial,
          UUID: gpu.uuid && <code>{gpu.uuid}</code>,
          "PCI address": gpu.pci,
          VBIOS: gpu.vbios,
          Driver: driver,
          "NVLinks up": gpu.nvlinks_up,
          MIG: gpu.is_divided && "Divided",
          Group: lab_group ?? false,
          Job: now.job !== null && <a href={href("jobs", "", { id: now.job })}>{now.job}</a>,
          User: now.user !== null && <UserLink user={now.user} />,
        }}
      />
    </div>
  );
}

function Readings({
  detail: {
    state: {
      gpu,
      now: { readings },
    },
  },
}: {
  detail: GpuDetail;
}) {
  return (
    <div class="stats row">
      <Stat name="Utilisation" hue="blue" value={percent(readings.utilization)} />
      <Stat
        name="Memory"
        hue="green"
        value={memory(readings.memory_mib)}
        note={gpu.memory_mib !== null && `of ${memory(gpu.memory_mib)}`}
      />
      <Stat
        name="Power"
        hue="purple"
        value={watts(readings.power_w)}
        note={readings.power_limit_w !== null && `of ${watts(readings.power_limit_w)}`}
      />
      <Stat name="Temperature" hue="orange" value={celsius(readings.temperature_c)} />
    </div>
  );
}

function State({ detail }: { detail: GpuDetail }) {
  const { node, incidents } = detail;
  const evidence = incidents.filter(({ cleared_at }) => cleared_at === null).flatMap(({ finding }) => finding.evidence);
  return (
    <>
      {node && <Readings detail={detail} />}
      <IncidentTimeline incidents={incidents} />
      {evidence.length > 0 && (
        <Panel title="Evidence" note="of the open incidents">
          <EvidenceLines evidence={evidence} />
        </Panel>
      )}
      {node && <GpuPlots node={node} uuid={detail.state.gpu.uuid} />}
      <Panel title="Tests" width={7} body="flush">
        <Tests tests={detail.tests} />
      </Panel>
      <Panel title="Where it has been" width={5} body="flush">
        <Stays stays={detail.stays} of="gpu" />
      </Panel>
    </>
  );
}

export function GpuPage({ id, query }: PageProps) {
  const answer = useApi<GpuDetail>(pathTo("gpus", id));
  const { data } = answer;
  const view = chosen(VIEWS, query.get("show"));
  const badge = data?.node ? (
    <VerdictBadge verdict={data.state.gpu.verdict} />
  ) : (
    <Badge tone="unknown">Has left the fleet</Badge>
  );
  return (
    <Page
      title={data?.node ? `${data.node} ${gpuName(data.state.gpu.index)}` : id}
      badges={data && badge}
      tools={data && <Segments label="View" name="show" choices={VIEWS} value={view} />}
    >
      <Loaded answer={answer}>
        {(detail) => (
          <>
            <About detail={detail} />
            {view === "ticket" ? <TicketPanel uuid={detail.state.gpu.uuid ?? id} /> : <State detail={detail} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
