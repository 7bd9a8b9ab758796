import type {
  Attention,
  FleetIncident,
  NodeStep,
  Order,
  OrderKind,
  Phase,
  Silence,
  Unchecked,
  Verdict,
} from "./incident_types";

export interface LifeCycleStatus {
  mode: "report" | "drain" | "full";
  phase: Phase;
  obstacle: "none" | "mode" | "frozen" | "cap" | "someone-else";
}

export interface Drain {
  by: "gpuward" | "person" | "another";
  reason: string;
}

export interface NodeRow {
  name: string;
  cluster: string | null;
  verdict: Verdict;
  is_silent: boolean;
  standing: "joined" | "revoked" | "forgotten";
  heard_at: number | null;
  life_cycle: LifeCycleStatus | null;
  drain: Drain | null;
  gpus: number;
  model: string | null;
  driver: string | null;
  utilization: number | null;
  power_w: number | null;
  temperature_c: number | null;
  open_incidents: number;
  headline: string | null;
}

export interface NodeList {
  total: number;
  nodes: NodeRow[];
}

export interface GpuProfile {
  index: number | null;
  uuid: string | null;
  pci: string | null;
  name: string | null;
  serial: string | null;
  vbios: string | null;
  memory_mib: number | null;
  nvlinks_up: number | null;
  is_divided: boolean;
  verdict: Verdict;
}

export interface PeerSample {
  utilization: number | null;
  sm_activity: number | null;
  memory_mib: number | null;
  sm_clock_mhz: number | null;
  power_w: number | null;
  power_limit_w: number | null;
  temperature_c: number | null;
}

export interface GpuState {
  gpu: GpuProfile;
  now: { readings: PeerSample; job: string | null; user: string | null };
  lab_group: string | null;
}

export interface Stay {
  node: string;
  gpu: GpuProfile;
  arrived_at: number;
  left_at: number | null;
}

export interface TestDevice {
  gpu: string;
  index: number | null;
}

export interface TestResult {
  kind: string;
  device: TestDevice;
  peer: TestDevice | null;
  end: string;
  detail: string | null;
  evidence: string[];
  speed: number | null;
  usual_speed: number | null;
}

export interface TestRun {
  level: number;
  started_at: number;
  seconds: number;
  results: TestResult[];
  commands: { name: string; end: string; detail: string | null }[];
  verdict: Verdict;
}

export interface NodeTest {
  node: string;
  run: TestRun;
}

export interface NodeDetail {
  row: NodeRow;
  agent_version: string;
  joined_at: number;
  is_paused: boolean;
  dropped_records: number;
  allows: OrderKind[];
  gpus: GpuState[];
  unchecked: Unchecked[];
  attention: Attention[];
  silences: Silence[];
  incidents: FleetIncident[];
  steps: NodeStep[];
  tests: NodeTest[];
  orders: Order[];
  stays: Stay[];
  problem: string | null;
}

export interface GpuSeries {
  index: number | null;
  uuid: string | null;
  utilization: (number | null)[];
  sm_activity: (number | null)[];
  memory_mib: (number | null)[];
  power_w: (number | null)[];
  temperature_c: (number | null)[];
  sm_clock_mhz: (number | null)[];
  nvlink_bytes_per_s: (number | null)[];
}

export interface NodeSamples {
  times: number[];
  gpus: GpuSeries[];
}

export interface GpuDetail {
  state: GpuState;
  node: string | null;
  driver: string | null;
  stays: Stay[];
  incidents: FleetIncident[];
  tests: NodeTest[];
}

export interface Ticket {
  subject: string;
  text: string;
}
