import type { FleetIncident, OrderKind } from "../api/incident_types";
import type { NodeDetail } from "../api/node_types";
import { useIsOperator } from "../api/session";
import { Icon, type IconName } from "../ui/icon";
import { type Intent, intent, NOT_AN_OPERATOR, whyNot, whyNotAllowed, whyNotNow } from "./intent";

const LOOKS: Record<Intent["kind"], [string, IconName]> = {
  drain: ["Drain", "pause"],
  test: ["Test", "peers"],
  resume: ["Resume", "play"],
  silence: ["Silence", "silence"],
  unsilence: ["End silence", "incident"],
};

const ORDERS: OrderKind[] = ["drain", "test", "resume"];

interface Props {
  to: Intent;
  obstacle?: string | null;
  look?: "primary" | "quiet" | undefined;
}

/** One that cannot be used still takes the focus, so that its reason can be read. */
export function ActionButton({ to, obstacle, look }: Props) {
  const why = useIsOperator() ? obstacle : NOT_AN_OPERATOR;
  const [name, icon] = LOOKS[to.kind];
  return (
    <button
      class={look}
      aria-haspopup="dialog"
      aria-disabled={Boolean(why)}
      title={why ?? undefined}
      onClick={() => {
        if (!why) intent.set(to);
      }}
    >
      <Icon name={icon} />
      {name}
    </button>
  );
}

export function SilenceIncident({ incident }: { incident: FleetIncident }) {
  const to: Intent = { kind: "silence", subject: `incident ${incident.id}`, target: { incident: incident.id } };
  return <ActionButton to={to} look="quiet" obstacle={incident.silenced_until ? "It is already silenced." : null} />;
}

const awaitsResume = ({ row }: NodeDetail) =>
  row.drain?.by === "person" && row.life_cycle?.phase === "in-service" && row.verdict === "healthy";

export function NodeActions({ node }: { node: NodeDetail }) {
  const { name } = node.row;
  const reasons = useIsOperator() ? [whyNotAllowed(node, ORDERS), whyNotNow(node, "test")] : [NOT_AN_OPERATOR];
  return (
    <>
      <span class="note">{reasons.join(" ")}</span>
      {ORDERS.map((kind) => (
        <ActionButton
          key={kind}
          to={{ kind, node: name }}
          obstacle={whyNot(node, kind)}
          look={kind === "resume" && awaitsResume(node) ? "primary" : undefined}
        />
      ))}
      <ActionButton to={{ kind: "silence", subject: name, target: { node: name } }} />
    </>
  );
}
