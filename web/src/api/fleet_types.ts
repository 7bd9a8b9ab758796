import type { Attention, Finding, NodeStep, Unchecked, Verdict } from "./incident_types";
import type { GpuProfile, GpuState, PeerSample } from "./node_types";

export interface Session {
  name: string;
  role: "join" | "viewer" | "operator";
  needs_token: boolean;
  is_simulated: boolean;
  version: string;
}

export interface Cursor {
  cursor: string;
}

export interface VerdictCounts {
  healthy: number;
  warn: number;
  drain: number;
  unknown: number;
}

export interface FleetSample {
  at: number;
  utilization: number | null;
  power_w: number | null;
  held_gpus: number;
  idle_held_gpus: number;
}

export interface Overview {
  now: number;
  problem: string | null;
  nodes: VerdictCounts;
  gpus: VerdictCounts;
  nodes_out_of_service: number;
  use: FleetSample;
  trend: FleetSample[];
  attention_count: number;
  silenced_count: number;
  attention: Attention[];
  steps: NodeStep[];
}

export type MapMeasure = "health" | "utilization" | "power" | "temperature";

export interface MapNode {
  name: string;
  verdict: Verdict;
  is_out: boolean;
  health: string;
  values: (number | null)[];
}

export interface FleetMap {
  measure: MapMeasure;
  full_scale: number;
  nodes: MapNode[];
}

export interface PeerOutlier {
  node: string;
  finding: Finding;
  gpus: GpuProfile[];
  job: string | null;
  peers: number;
  samples: number;
}

export interface ComparedGroup {
  model: string | null;
  job: string | null;
  gpus: number;
  nodes: number;
  samples: number;
  typical: PeerSample;
}

export interface FleetPeers {
  as_of: number | null;
  gpus: number;
  nodes: number;
  groups: ComparedGroup[];
  outliers: PeerOutlier[];
  unchecked: Unchecked[];
}

export interface LabGroup {
  name: string;
  pi: string;
  members: string[];
  gpus: string[];
  shared_gpus: string[];
}

export interface LabNode {
  node: string;
  groups: LabGroup[];
  gpus: GpuState[];
}

export interface LabList {
  labs: LabNode[];
}

export interface SearchHit {
  kind: "node" | "gpu" | "incident" | "job" | "user";
  key: string;
  title: string;
  detail: string;
}

export interface SearchHits {
  hits: SearchHit[];
}
