import type { FleetJob, Total } from "../api/job_types";
import { COSTLY, useApi } from "../api/use_api";
import { count, dateTime, duration, energy, hours, memory, percent, rounded, watts, whole, words } from "../format";
import { jobId, JobState, USE_COLUMNS, userOf } from "../parts/jobs";
import { wastedShare } from "../parts/waste";
import { pathTo, wholeNumber } from "../route";
import { Pager } from "../ui/filters";
import { Empty, Facts, Loaded, Page, Panel } from "../ui/layout";
import { GpuLink, gpuName, NodeLink, UserLink } from "../ui/links";
import { Plot } from "../ui/plot";
import { Stat } from "../ui/stat";
import { Badge, SeverityBadge } from "../ui/status";
import { Table } from "../ui/table";
import type { PageProps } from "./pages";

const NODES_SHOWN = 50;
const GPUS_SHOWN = 16;

function About({ job: { row } }: { job: FleetJob }) {
  const { job } = row;
  const { workload } = job;
  const share = wastedShare(job);
  return (
    <>
      <div class="panel panel-body padded alone">
        <Facts
          facts={{
            Name: workload.name,
            User: <UserLink user={userOf(workload)} />,
            Kind: words(workload.ref.kind),
            Cluster: row.cluster ?? false,
            Account: workload.account ?? false,
            Partition: workload.partition ?? false,
            Namespace: workload.namespace ?? false,
            Owner: workload.owner ?? false,
            Image: workload.image ?? false,
            Nodes: row.nodes,
            Started: dateTime(job.started_at),
            Elapsed: duration(job.elapsed_s),
            Outcome: workload.outcome ?? false,
            "Not observed": job.gap_s > 0 && duration(job.gap_s),
            Figures: job.is_estimate && "Partly estimated",
          }}
        />
      </div>
      <div class="stats row">
        <Stat name="Held" value={hours(job.gpu_s)} note={`GPU-hours on ${count(job.gpus, "GPU")}`} />
        <Stat
          name="Wasted"
          hue="orange"
          value={hours(job.wasted_s)}
          note={share === null ? "GPU-hours" : `GPU-hours, ${percent(share)}`}
        />
        <Stat
          name="Utilisation"
          hue="blue"
          value={percent(job.utilization)}
          note={job.sm_activity !== null && `SM activity ${percent(job.sm_activity)}`}
        />
        <Stat name="Energy" hue="purple" value={energy(job.energy_j)} />
      </div>
    </>
  );
}

function Findings({ job: { ended_by, slowest_gpu: slowest, diagnoses, record, places } }: { job: FleetJob }) {
  const struck = places[record.devices.findIndex(({ device }) => device.gpu === ended_by?.strike.gpu)]?.number;
  if (!ended_by && !slowest && diagnoses.length === 0) return <Empty>gpuward has nothing to say of this job.</Empty>;
  return (
    <ul class="attention">
      {ended_by && (
        <li class="drain">
          <div class="attention-head">
            <Badge tone="drain">Ended by a fault</Badge>
            <NodeLink name={ended_by.node} />
            {ended_by.strike.gpu && (
              <GpuLink uuid={ended_by.strike.gpu}>{struck ? `GPU ${struck}` : "its GPU"}</GpuLink>
            )}
            <span class="note">{dateTime(ended_by.strike.at)}</span>
          </div>
          <p class="attention-summary">{ended_by.summary}</p>
        </li>
      )}
      {slowest && (
        <li class={slowest.stands_out ? "warn" : "info"}>
          <div class="attention-head">
            <Badge tone={slowest.stands_out ? "warn" : "info"}>Slowest GPU</Badge>
            {slowest.stands_out && (
              <GpuLink uuid={slowest.device.gpu}>
                {slowest.node} {gpuName(slowest.device.index)}
              </GpuLink>
            )}
          </div>
          <p class="attention-summary">{slowest.summary}</p>
        </li>
      )}
      {diagnoses.map(({ id, summary, evidence, advice }, i) => (
        <li key={i} class="info">
          <div class="attention-head">
            <Badge tone="info">{words(id)}</Badge>
          </div>
          <p class="attention-summary">{summary}</p>
          {evidence.map((line, j) => (
            <p key={j} class="note">
              {line}
            </p>
          ))}
          {advice && <p>{advice}</p>}
        </li>
      ))}
    </ul>
  );
}

const meanOf = (total: Total) => (total?.[1] ? (total[0] ?? null) : null);

function Plots({ job: { row, record } }: { job: FleetJob }) {
  const { span_s } = record.timeline;
  // An empty span is a break in the line only if the job went unobserved for that long; else it fell between samples.
  const spans = record.timeline.spans
    .map((span, i) => ({ ...span, at: record.started_at + (i + 0.5) * span_s }))
    .filter(({ util, cpus }) => row.job.gap_s >= span_s || util !== null || cpus !== null);
  const times = spans.map(({ at }) => at);
  const line = (name: string, measure: "util" | "sm" | "mib" | "cpus", colour: number) => ({
    name,
    colour,
    values: spans.map((span) => meanOf(span[measure])),
  });
  return (
    <>
      <Plot
        title="GPU load"
        width={4}
        times={times}
        format={percent}
        max={1}
        lines={[line("Utilisation", "util", 0), line("SM activity", "sm", 1)]}
      />
      <Plot title="GPU memory" width={4} times={times} format={memory} lines={[line("Each GPU", "mib", 2)]} />
      <Plot title="CPU" width={4} times={times} format={rounded} lines={[line("Cores in use", "cpus", 3)]} />
    </>
  );
}

function Gpus({ job: { record, places } }: { job: FleetJob }) {
  const gpus = record.devices.map((use, i) => ({ ...use, ...places[i] })).filter(({ held_s }) => held_s > 0);
  const isCut = gpus.length > GPUS_SHOWN;
  if (isCut) gpus.sort((a, b) => (meanOf(a.totals.utilization) ?? -1) - (meanOf(b.totals.utilization) ?? -1));
  return (
    <Panel title="GPUs" note={isCut && `the ${GPUS_SHOWN} least used of ${whole(gpus.length)}`} body="flush">
      <Table
        rows={gpus.slice(0, GPUS_SHOWN)}
        keyOf={(_, i) => i}
        empty="It has held none."
        columns={[
          {
            name: "GPU",
            kind: "prose",
            cell: ({ node = "", number, device }) =>
              number ? (
                <GpuLink uuid={device.gpu}>{[node, "GPU", number, device.profile].join(" ").trim()}</GpuLink>
              ) : (
                `${node}, added up`
              ),
          },
          { name: "Utilisation", kind: "number", cell: ({ totals }) => percent(meanOf(totals.utilization)) },
          { name: "SM activity", kind: "number", cell: ({ totals }) => percent(meanOf(totals.sm_activity)) },
          { name: "Peak memory", kind: "number", cell: (use) => memory(use.peak_memory_mib) },
          { name: "Power", kind: "number", cell: ({ totals }) => watts(meanOf(totals.power_w)) },
          { name: "SM clock, MHz", kind: "number", cell: ({ totals }) => whole(meanOf(totals.sm_clock_mhz)) },
          { name: "Throttled", kind: "number", cell: ({ totals }) => percent(meanOf(totals.throttled)) },
        ]}
      />
    </Panel>
  );
}

function Detail({ job, offset }: { job: FleetJob; offset: number }) {
  const { strikes } = job.record;
  return (
    <>
      <About job={job} />
      <Panel title="Diagnosis" body="flush">
        <Findings job={job} />
      </Panel>
      <Plots job={job} />
      {strikes.length > 0 && (
        <Panel title="Faults that it met" body="flush">
          <Table
            rows={strikes}
            keyOf={(_, i) => i}
            empty=""
            columns={[
              { name: "Fault", kind: "prose", cell: ({ gpu, summary }) => <GpuLink uuid={gpu}>{summary}</GpuLink> },
              { name: "Severity", cell: ({ severity }) => <SeverityBadge severity={severity} /> },
              { name: "Code", cell: ({ code, finding }) => <code>{code ?? finding}</code> },
              { name: "At", kind: "number", cell: ({ at }) => dateTime(at) },
            ]}
          />
        </Panel>
      )}
      <Panel title="Nodes" note={`${whole(job.row.node_count)}, the most wasteful first`} body="flush">
        <Table
          rows={job.parts.slice(offset, offset + NODES_SHOWN)}
          keyOf={(_, i) => i}
          empty="No node has told of it."
          columns={[
            { name: "Node", cell: ({ node }) => <NodeLink name={node} /> },
            { name: "GPUs", kind: "number", cell: (part) => whole(part.job.gpus) },
            { name: "Peak memory", kind: "number", cell: (part) => memory(part.job.peak_memory_mib) },
            ...USE_COLUMNS,
          ]}
        />
        <Pager offset={offset} size={NODES_SHOWN} total={job.parts.length} />
      </Panel>
      <Gpus job={job} />
    </>
  );
}

export function JobPage({ id, query }: PageProps) {
  const answer = useApi<FleetJob>(pathTo("jobs", id), COSTLY);
  const row = answer.data?.row;
  return (
    <Page title={row ? `Job ${jobId(row.job.workload)}` : "Job"} badges={row && <JobState row={row} />}>
      <Loaded answer={answer}>{(job) => <Detail job={job} offset={wholeNumber(query.get("offset"))} />}</Loaded>
    </Page>
  );
}
