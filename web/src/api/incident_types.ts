// The parts of the API's answers that the page reads, under the names that openapi.json gives them. Times are seconds
// since 1970, and shares run from 0 to 1.

export type Verdict = "healthy" | "warn" | "drain" | "unknown";
export type Severity = "info" | "warning" | "critical";
export type OrderKind = "drain" | "test" | "resume";
export type Phase = "in-service" | "claiming" | "draining" | "idle" | "remedy" | "testing" | "returning" | "held";

export interface Evidence {
  source: string;
  text: string;
}

export interface Unchecked {
  what: string;
  why: string;
}

export interface Finding {
  id: string;
  severity: Severity;
  action: string;
  code: string | null;
  pci: string | null;
  uuid: string | null;
  subject: string | null;
  gpu: number | null;
  summary: string;
  fix: string;
  clears_when: string;
  consequences: string[];
  evidence: Evidence[];
  log_lines: number;
  adjustment: { original: Severity; reason: string } | null;
}

export interface FleetIncident {
  id: number;
  node: string | null;
  nodes: string[];
  is_found_by_hub: boolean;
  finding: Finding;
  opened_at: number;
  cleared_at: number | null;
  cleared_by: string | null;
  part_of: number | null;
  silenced_until: number | null;
}

export interface Attention {
  incident: FleetIncident;
  needs_a_person: boolean;
  next_action: string;
  progress: string | null;
  suggested_order: OrderKind | null;
  parts: number;
}

export interface NodeStep {
  node: string;
  step: { at: number; phase: Phase; cause: string; needs_a_person: boolean };
}

export interface IncidentList {
  incidents: FleetIncident[];
}

export interface IncidentDetail {
  attention: Attention;
  parts: FleetIncident[];
  steps: NodeStep[];
}

export interface Order {
  id: number;
  node: string;
  kind: OrderKind;
  level: number | null;
  reason: string;
  by: string;
  given_at: number;
  end: "done" | "unchanged" | "skipped" | "failed" | "unknown" | null;
  detail: string | null;
}

export interface Silence {
  id: number;
  node: string | null;
  incident: number | null;
  until: number;
  reason: string;
  by: string;
}

export interface SilenceList {
  silences: Silence[];
}

export interface AuditEntry {
  id: number;
  at: number;
  who: string;
  from: string | null;
  what: string;
  subject: string;
  detail: string;
}

export interface AuditList {
  entries: AuditEntry[];
}
