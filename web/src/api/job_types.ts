import type { Severity } from "./incident_types";

export interface Workload {
  ref: { kind: "slurm" | "docker" | "pod" | "process"; id: string };
  alias: string | null;
  name: string | null;
  uid: number | null;
  user: string | null;
  account: string | null;
  partition: string | null;
  image: string | null;
  namespace: string | null;
  owner: string | null;
  outcome: string | null;
}

export interface JobRow {
  workload: Workload;
  started_at: number;
  ended_at: number | null;
  elapsed_s: number;
  gpus: number;
  gpu_s: number;
  wasted_s: number | null;
  energy_j: number | null;
  utilization: number | null;
  sm_activity: number | null;
  peak_memory_mib: number | null;
  gap_s: number;
  is_estimate: boolean;
  diagnoses: string;
}

export interface FleetJobRow {
  number: number;
  cluster: string | null;
  job: JobRow;
  node_count: number;
  nodes: string;
  has_failed: boolean | null;
}

export interface JobGroup {
  key: string | null;
  jobs: number;
  gpu_s: number;
  wasted_s: number | null;
  energy_j: number | null;
}

export interface FleetJobList {
  total: JobGroup;
  group_count: number;
  groups: JobGroup[];
  jobs: FleetJobRow[];
}

export interface Strike {
  at: number;
  finding: string;
  code: string | null;
  severity: Severity;
  summary: string;
  gpu: string | null;
}

/** A mean, and the seconds for which it was known. */
export type Total = number[] | null;

export interface Timeline {
  span_s: number;
  spans: { util: Total; sm: Total; mib: Total; cpus: Total }[];
}

export interface SlowestGpu {
  node: string;
  device: { gpu: string; index: number | null };
  stands_out: boolean;
  summary: string;
}

export interface Diagnosis {
  id: string;
  summary: string;
  evidence: string[];
  advice: string;
}

export interface DeviceUse {
  device: { gpu: string; profile: string | null };
  held_s: number;
  totals: Record<"utilization" | "sm_activity" | "power_w" | "sm_clock_mhz" | "throttled", Total>;
  peak_memory_mib: number | null;
}

export interface FleetJob {
  row: FleetJobRow;
  parts: { node: string; job: JobRow }[];
  slowest_gpu: SlowestGpu | null;
  ended_by: { node: string; strike: Strike; summary: string } | null;
  diagnoses: Diagnosis[];
  record: { started_at: number; devices: DeviceUse[]; strikes: Strike[]; timeline: Timeline };
  /** Beside the record's devices. One with no number stands for several. */
  places: { node: string; number: string | null }[];
}
