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

/** Why the hub would refuse any order for this node. */
export function whyNoOrders({ row, orders }: NodeDetail): string | null {
  if (row.standing !== "joined") return "This node's credential is revoked, so it takes no orders.";
  if (row.is_silent) return "This node is silent, so it takes no orders.";
  return orders.some(({ end }) => end === null) ? "An order is already waiting for this node." : null;
}

export function whyNotAllowed({ allows }: NodeDetail, kinds: OrderKind[]): string | null {
  const refused = kinds.filter((kind) => !allows.includes(kind));
  const list = new Intl.ListFormat("en-GB", { type: "disjunction" }).format(refused);
  return refused.length ? `This node's own configuration does not allow the hub to ${list} it.` : null;
}

export const whyNot = (node: NodeDetail, kind: OrderKind): string | null =>
  whyNotAllowed(node, [kind]) ?? whyNoOrders(node);
