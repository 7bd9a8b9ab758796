import type { FleetJobRow, JobRow, Workload } from "../api/job_types";
import { energy, hours } from "../format";
import { Gauge } from "../ui/stat";
import { Badge } from "../ui/status";
import type { Column } from "../ui/table";

/** As people write it: a container by its first twelve digits. */
export const jobId = ({ ref, alias }: Workload): string =>
  ref.kind === "docker" ? ref.id.slice(0, 12) : (alias ?? ref.id);

export const userOf = ({ user, uid }: Workload): string | null => user ?? uid?.toString() ?? null;

export function JobState({ row: { job, has_failed } }: { row: FleetJobRow }) {
  if (job.ended_at === null)
    return (
      <Badge tone="info" icon="play">
        Running
      </Badge>
    );
  if (has_failed === null)
    return (
      <Badge tone="unknown" icon="clock">
        Ended
      </Badge>
    );
  return has_failed ? <Badge tone="drain">Failed</Badge> : <Badge tone="healthy">Completed</Badge>;
}

export const USE_COLUMNS: Column<{ job: JobRow }>[] = [
  { name: "Utilisation", cell: ({ job }) => <Gauge share={job.utilization} /> },
  { name: "GPU-hours", kind: "number", cell: ({ job }) => hours(job.gpu_s) },
  { name: "Wasted", kind: "number", cell: ({ job }) => <b>{hours(job.wasted_s)}</b> },
  { name: "Energy", kind: "number", cell: ({ job }) => energy(job.energy_j) },
];
