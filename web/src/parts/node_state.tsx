import type { NodeRow } from "../api/node_types";
import { Badge, PhaseBadge, VerdictBadge } from "../ui/status";

export function NodeHealth({ row }: { row: NodeRow }) {
  if (row.standing === "revoked") return <Badge tone="unknown">Revoked</Badge>;
  return row.is_silent ? <Badge tone="unknown">Unknown: silent</Badge> : <VerdictBadge verdict={row.verdict} />;
}

/** Nothing for a node with no scheduler, or whose last word is old. */
export const phaseOf = ({ life_cycle, is_silent }: NodeRow) =>
  life_cycle && !is_silent ? <PhaseBadge phase={life_cycle.phase} /> : null;
