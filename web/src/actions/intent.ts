import type { OrderKind } from "../api/incident_types";
import type { NodeDetail } from "../api/node_types";
import { Cell } from "../cell";

export interface OrderIntent {
  kind: OrderKind;
  node: string;
}

export interface SilenceIntent {
  kind: "silence";
  subject: string;
  target: { node: string } | { incident: number };
}

export interface UnsilenceIntent {
  kind: "unsilence";
  subject: string;
  id: number;
}

export type Intent = OrderIntent | SilenceIntent | UnsilenceIntent;

/** What the person is being asked to confirm. It is kept above the pages, so that no update can close its dialog. */
export const intent = new Cell<Intent | null>(null);

export const NOT_AN_OPERATOR = "Only operators can act.";

/** Why this order would be refused, even if the node allowed it. A drain need not wait for another kind. */
export function whyNotNow({ row, orders }: NodeDetail, kind: OrderKind): string | null {
  if (row.standing !== "joined") return "This node's credential is revoked, so it takes no orders.";
  if (row.is_silent) return "This node is silent, so it takes no orders.";
  if (row.drain?.by === "another") return "gpuward leaves this node alone until whoever took it out returns it.";
  const other = orders.find((order) => order.end === null && (kind !== "drain" || order.kind === kind));
  return other ? `An order to ${other.kind} is already waiting for this node.` : null;
}

export function whyNotAllowed({ allows }: NodeDetail, kinds: OrderKind[]): string | null {
  const refused = kinds.filter((kind) => !allows.includes(kind));
  const list = new Intl.ListFormat("en-GB", { type: "disjunction" }).format(refused);
  return refused.length ? `This node does not allow the hub to ${list} it.` : null;
}

export const whyNot = (node: NodeDetail, kind: OrderKind): string | null =>
  whyNotAllowed(node, [kind]) ?? whyNotNow(node, kind);
