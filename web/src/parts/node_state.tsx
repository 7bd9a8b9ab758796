import type { NodeRow } from "../api/node_types";
import { Badge, PhaseBadge, VerdictBadge } from "../ui/status";

export function NodeHealth({ row }: { row: NodeRow }) {
  if (row.standing === "revoked") return <Badge tone="unknown">Revoked</Badge>;
  return row.is_silent ? <Badge tone="unknown">Unknown: silent</Badge> : <VerdictBadge verdict={row.verdict} />;
}

/** Nothing for a node with no scheduler, or whose last word is old. */
export function phaseOf({ life_cycle, drain, is_silent }: NodeRow) {
  if (!life_cycle || is_silent) return null;
  if (!drain || (drain.by !== "another" && life_cycle.phase !== "in-service"))
    return <PhaseBadge phase={life_cycle.phase} />;
  return (
    <Badge tone="info" icon="pause">
      {drain.by === "another" ? "Taken out" : "Drained"}
    </Badge>
  );
}

/** Nothing for gpuward's own drain, which its incidents and steps explain. */
export function drainText({ drain, is_silent }: NodeRow): string | null {
  if (!drain || drain.by === "gpuward" || is_silent) return null;
  const who = drain.by === "person" ? "Drained by a person" : "Taken out by someone else";
  return drain.reason ? `${who}: ${drain.reason}` : who;
}
