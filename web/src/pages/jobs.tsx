import type { FleetJobList, FleetJobRow, JobGroup } from "../api/job_types";
import { COSTLY, useApi } from "../api/use_api";
import { since } from "../clock";
import { energy, hours, percent, whole } from "../format";
import { jobId, JobState, USE_COLUMNS, userOf } from "../parts/jobs";
import { WasteBars, wastedShare } from "../parts/waste";
import { chosen, href, type Query, wholeNumber, withQuery } from "../route";
import { Chips, Pager, Segments, Select } from "../ui/filters";
import { Loaded, Page, Panel } from "../ui/layout";
import { Ago, UserLink } from "../ui/links";
import { Stat } from "../ui/stat";
import { Table } from "../ui/table";
import type { PageProps } from "./pages";

const SIZE = 50;
const GROUPS_SHOWN = 10;
const PERIODS = { "1d": "Day", "7d": "Week", "30d": "Month", all: "All" };
const STATES = { "": "Running and ended", true: "Running", false: "Ended" };
const ORDERS = {
  wasted: "Most wasted first",
  "gpu-hours": "Most GPU-hours first",
  energy: "Most energy first",
  start: "Latest first",
};
const GROUPINGS = { account: "Account", group: "Lab group", namespace: "Namespace", partition: "Partition" };
const FILTERS = ["user", "account", "namespace", "node", "id", "kind"];

function Totals({ total }: { total?: JobGroup }) {
  const share = total ? wastedShare(total) : null;
  return (
    <div class="stats row">
      <Stat name="Jobs" value={whole(total?.jobs)} />
      <Stat name="Held" hue="blue" value={hours(total?.gpu_s)} note="GPU-hours" />
      <Stat
        name="Wasted"
        hue="orange"
        value={hours(total?.wasted_s)}
        note={share === null ? "GPU-hours" : `GPU-hours, ${percent(share)}`}
      />
      <Stat name="Energy" hue="purple" value={energy(total?.energy_j)} />
    </div>
  );
}

function Waste({
  by,
  filters,
  query,
  isChosen,
}: {
  by: string;
  filters: Query;
  query: URLSearchParams;
  isChosen?: boolean;
}) {
  const answer = useApi<FleetJobList>(withQuery("jobs", { ...filters, by, limit: GROUPS_SHOWN }), COSTLY);
  const linkTo = (key: string) => href("jobs", "", { ...Object.fromEntries(query), offset: null, [by]: key });
  return (
    <Panel
      title={`Waste by ${by}`}
      note="GPU-hours"
      width={6}
      tools={isChosen && <Select label="Group by" name="by" choices={GROUPINGS} value={by} />}
    >
      <Loaded answer={answer}>
        {(list) => <WasteBars list={list} by={by} linkTo={FILTERS.includes(by) ? linkTo : undefined} />}
      </Loaded>
    </Panel>
  );
}

function JobTable({ jobs }: { jobs: FleetJobRow[] }) {
  return (
    <Table
      rows={jobs}
      keyOf={({ number }) => number}
      empty="No job matches."
      columns={[
        {
          name: "Job",
          kind: "prose",
          cell: ({ number, job }) => (
            <>
              <a href={href("jobs", number)}>{jobId(job.workload)}</a> {job.workload.name}
              {job.diagnoses && <div class="note">{job.diagnoses.replaceAll(" ", ", ")}</div>}
            </>
          ),
        },
        { name: "User", cell: ({ job }) => <UserLink user={userOf(job.workload)} /> },
        { name: "State", cell: (row) => <JobState row={row} /> },
        { name: "Started", kind: "number", cell: ({ job }) => <Ago at={job.started_at} /> },
        { name: "Nodes", kind: "number", cell: (row) => whole(row.node_count) },
        { name: "GPUs", kind: "number", cell: ({ job }) => whole(job.gpus) },
        ...USE_COLUMNS,
      ]}
    />
  );
}

export function JobsPage({ query }: PageProps) {
  const period = chosen(PERIODS, query.get("period"));
  const running = chosen(STATES, query.get("running"));
  const sort = chosen(ORDERS, query.get("sort"));
  const offset = wholeNumber(query.get("offset"));
  // The hub gives all the runs of one job at once, and does not group them.
  const isOneJob = Boolean(query.get("id"));
  const filters = {
    ...Object.fromEntries(FILTERS.map((name) => [name, query.get(name)])),
    since: period === "all" ? null : since(parseInt(period) * 86400),
    running,
  };
  const answer = useApi<FleetJobList>(withQuery("jobs", { ...filters, sort, offset, limit: SIZE }), COSTLY);
  const tools = (
    <>
      <Chips query={query} names={FILTERS} />
      <Select label="State" name="running" choices={STATES} value={running} />
      <Segments label="Period" name="period" choices={PERIODS} value={period} />
    </>
  );
  return (
    <Page title="Jobs and waste" tools={tools}>
      <Totals total={answer.data?.total} />
      {!isOneJob && (
        <>
          <Waste by="user" filters={filters} query={query} />
          <Waste by={chosen(GROUPINGS, query.get("by"))} filters={filters} query={query} isChosen />
        </>
      )}
      <Panel
        title="Jobs"
        note="wasted time is GPU-hours held, times the share of the GPU that stood idle"
        body="flush"
        tools={<Select label="Order" name="sort" choices={ORDERS} value={sort} />}
      >
        <Loaded answer={answer}>
          {({ jobs, total }) => (
            <>
              <JobTable jobs={jobs} />
              {!isOneJob && <Pager offset={offset} size={SIZE} total={total.jobs} />}
            </>
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}
