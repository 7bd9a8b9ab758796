import { ActionButton } from "../actions/buttons";
import type { Order, Silence } from "../api/incident_types";
import { dateTime, words } from "../format";
import { href } from "../route";
import { Ago, NodeLink } from "../ui/links";
import { Badge, type Tone } from "../ui/status";
import { Table } from "../ui/table";

const TONES: Record<NonNullable<Order["end"]>, Tone> = {
  done: "healthy",
  unchanged: "info",
  skipped: "warn",
  failed: "drain",
  unknown: "unknown",
};

export function OrderBadge({ order: { end } }: { order: Order }) {
  return end === null ? (
    <Badge tone="info" icon="clock">
      Waiting
    </Badge>
  ) : (
    <Badge tone={TONES[end]}>{words(end)}</Badge>
  );
}

export function Orders({ orders }: { orders: Order[] }) {
  return (
    <Table
      rows={orders}
      keyOf={({ id }) => id}
      empty="No orders."
      columns={[
        { name: "Order", cell: ({ kind, level }) => words(kind) + (level ? `, level ${level}` : "") },
        { name: "Given", cell: (order) => <Ago at={order.given_at} /> },
        { name: "By", cell: (order) => order.by },
        { name: "Reason", kind: "prose", cell: (order) => order.reason || null },
        {
          name: "Result",
          kind: "prose",
          cell: (order) => (
            <>
              <OrderBadge order={order} /> {order.detail}
            </>
          ),
        },
      ]}
    />
  );
}

const subjectOf = ({ node, incident }: Silence) => (incident === null ? (node ?? "") : `incident ${incident}`);

export function Silences({ silences }: { silences: Silence[] }) {
  return (
    <Table
      rows={silences}
      keyOf={({ id }) => id}
      empty="Nothing is silenced."
      columns={[
        {
          name: "Of",
          cell: (row) =>
            row.incident === null ? (
              <NodeLink name={subjectOf(row)} />
            ) : (
              <a href={href("incidents", row.incident)}>{subjectOf(row)}</a>
            ),
        },
        { name: "Until", cell: (row) => dateTime(row.until) },
        { name: "By", cell: (row) => row.by },
        { name: "Reason", kind: "prose", cell: (row) => row.reason },
        {
          name: "Action",
          kind: "number",
          cell: (row) => <ActionButton to={{ kind: "unsilence", subject: subjectOf(row), id: row.id }} />,
        },
      ]}
    />
  );
}
