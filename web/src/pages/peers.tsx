import type { FleetPeers, PeerOutlier } from "../api/fleet_types";
import { COSTLY, useApi } from "../api/use_api";
import { celsius, count, megahertz, watts, whole } from "../format";
import { EvidenceLines, UncheckedPanel } from "../parts/evidence";
import { Empty, Loaded, Page, Panel } from "../ui/layout";
import { Ago, GpuLink, gpuName, NodeLink } from "../ui/links";
import { Gauge } from "../ui/stat";
import { SEVERITY_TONES, SeverityBadge } from "../ui/status";
import { Table } from "../ui/table";

function Outlier({ outlier: { node, finding, gpus, job, peers, samples } }: { outlier: PeerOutlier }) {
  const gpu = gpus[finding.gpu ?? -1];
  return (
    <li class={SEVERITY_TONES[finding.severity]}>
      <div class="attention-head">
        <SeverityBadge severity={finding.severity} />
        <b>
          <NodeLink name={node} />
        </b>
        {gpu && <GpuLink uuid={gpu.uuid}>{gpuName(gpu.index)}</GpuLink>}
        <span class="note">
          against {count(peers, "peer")}
          {job && ` in job ${job}`}, over {count(samples, "sample")}
        </span>
      </div>
      <p class="attention-summary">{finding.summary}</p>
      <p class="note">{finding.fix}</p>
      {finding.evidence.length > 0 && <EvidenceLines evidence={finding.evidence} />}
    </li>
  );
}

function Comparison({ peers: { outliers, groups, unchecked, as_of } }: { peers: FleetPeers }) {
  return (
    <>
      <Panel
        title="GPUs that stand out"
        note={
          as_of !== null && (
            <>
              compared <Ago at={as_of} />
            </>
          )
        }
        body="flush"
      >
        {outliers.length > 0 && (
          <ul class="attention">
            {outliers.map((outlier, i) => (
              <Outlier key={i} outlier={outlier} />
            ))}
          </ul>
        )}
        {outliers.length === 0 && (
          <Empty icon={groups.length ? "healthy" : "unknown"}>
            {groups.length ? "No GPU stands out from its peers." : "No GPUs have been compared yet."}
          </Empty>
        )}
      </Panel>
      <Panel title="Groups compared" note="GPUs of one model under one load, and what is typical of them" body="flush">
        <Table
          rows={groups}
          keyOf={(_, i) => i}
          empty="None."
          columns={[
            { name: "Model", kind: "prose", cell: ({ model }) => model },
            { name: "Job", cell: ({ job }) => job },
            { name: "Nodes", kind: "number", cell: ({ nodes }) => whole(nodes) },
            { name: "GPUs", kind: "number", cell: ({ gpus }) => whole(gpus) },
            { name: "Samples", kind: "number", cell: ({ samples }) => whole(samples) },
            { name: "Utilisation", cell: ({ typical }) => <Gauge share={typical.utilization} /> },
            { name: "SM clock", kind: "number", cell: ({ typical }) => megahertz(typical.sm_clock_mhz) },
            { name: "Power", kind: "number", cell: ({ typical }) => watts(typical.power_w) },
            { name: "Temperature", kind: "number", cell: ({ typical }) => celsius(typical.temperature_c) },
          ]}
        />
      </Panel>
      <UncheckedPanel unchecked={unchecked} />
    </>
  );
}

export function PeersPage() {
  const answer = useApi<FleetPeers>("peers", COSTLY);
  const { data } = answer;
  return (
    <Page
      title="Peers"
      badges={
        data &&
        data.gpus > 0 && (
          <span class="note">
            {count(data.gpus, "GPU")} in {count(data.nodes, "node")}
          </span>
        )
      }
    >
      <Loaded answer={answer}>{(peers) => <Comparison peers={peers} />}</Loaded>
    </Page>
  );
}
