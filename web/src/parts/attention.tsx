import { ActionButton, SilenceIncident } from "../actions/buttons";
import { whyNot } from "../actions/intent";
import type { Attention, FleetIncident } from "../api/incident_types";
import type { NodeDetail } from "../api/node_types";
import { count, dateTime } from "../format";
import { href } from "../route";
import { Icon } from "../ui/icon";
import { Ago, NodeLink } from "../ui/links";
import { MoreBelow } from "../ui/more_below";
import { Badge, SEVERITY_TONES, SeverityBadge } from "../ui/status";
import { useKeptFocus } from "../ui/use_kept_focus";
import { EvidenceLines } from "./evidence";

const MOST_NODES_NAMED = 1000;

export function Where({ incident: { node, nodes } }: { incident: FleetIncident }) {
  if (node) return <NodeLink name={node} />;
  if (nodes.length === 0) return <>The fleet</>;
  return (
    <>
      {count(nodes.length, "node")}
      {nodes.length >= MOST_NODES_NAMED && " or more"}
    </>
  );
}

export function SilencedBadge({ incident: { silenced_until } }: { incident: FleetIncident }) {
  return silenced_until ? (
    <Badge tone="unknown" icon="silence">
      Silenced until {dateTime(silenced_until).slice(5, 16)}
    </Badge>
  ) : null;
}

export function NextSteps({ attention: { progress, next_action, needs_a_person } }: { attention: Attention }) {
  return (
    <dl class="next-steps">
      {progress && (
        <div>
          <dt>
            <Icon name="auto" />
            So far
          </dt>
          <dd>{progress}</dd>
        </div>
      )}
      {next_action && (
        <div class={needs_a_person ? "yours" : ""}>
          <dt>
            <Icon name={needs_a_person ? "user" : "clock"} />
            Next
          </dt>
          <dd title={next_action}>{next_action}</dd>
        </div>
      )}
    </dl>
  );
}

export function AttentionButtons({
  attention: { incident, suggested_order: kind },
  node,
}: {
  attention: Attention;
  node?: NodeDetail;
}) {
  const { action, uuid } = incident.finding;
  const needsTicket = action === "service-hardware" && uuid !== null;
  return (
    <>
      {needsTicket && (
        <a class="button primary" href={href("gpus", uuid, { show: "ticket" })}>
          <Icon name="audit" />
          Ticket
        </a>
      )}
      {kind && incident.node && (
        <ActionButton
          to={{ kind, node: incident.node }}
          look={needsTicket ? undefined : "primary"}
          obstacle={node && whyNot(node, kind)}
        />
      )}
      <SilenceIncident incident={incident} />
    </>
  );
}

function Summary({ incident: { id, finding }, look }: { incident: FleetIncident; look?: string }) {
  return (
    <a class={look} title={finding.summary} href={href("incidents", id)}>
      {finding.summary || finding.id}
    </a>
  );
}

function Item({ attention, others = [], node }: { attention: Attention; others?: Attention[]; node?: NodeDetail }) {
  const { incident } = attention;
  const { finding } = incident;
  const isBrief = !node && finding.severity !== "critical";
  return (
    <li class={`${SEVERITY_TONES[finding.severity]} ${isBrief ? "brief" : ""}`}>
      <div class="attention-head">
        <SeverityBadge severity={finding.severity} />
        {!node && (
          <b>
            <Where incident={incident} />
          </b>
        )}
        {isBrief && <Summary incident={incident} look="attention-summary" />}
        <span class="note">
          <Ago at={incident.opened_at} />
        </span>
        {!attention.needs_a_person && (
          <Badge tone="info" icon="auto">
            gpuward is on it
          </Badge>
        )}
        <SilencedBadge incident={incident} />
      </div>
      {!isBrief && <Summary incident={incident} look="attention-summary" />}
      <NextSteps attention={attention} />
      {others.length > 0 && (
        <details>
          <summary>{count(others.length, "more incident")} on this node</summary>
          {others.map(({ incident: other }) => (
            <p key={other.id}>
              <SeverityBadge severity={other.finding.severity} /> <Summary incident={other} />
            </p>
          ))}
        </details>
      )}
      {node && finding.evidence.length > 0 && <EvidenceLines evidence={finding.evidence} />}
      <div class="tools">
        <AttentionButtons attention={attention} node={node} />
      </div>
    </li>
  );
}

/** Each node once, by the first of its incidents, so that one bad node cannot crowd out the rest. */
export function FleetAttention({ list }: { list: Attention[] }) {
  useKeptFocus();
  const byNode = new Map<string | number, { attention: Attention; others: Attention[] }>();
  for (const attention of list) {
    const key = attention.incident.node ?? attention.incident.id;
    const first = byNode.get(key);
    if (first) first.others.push(attention);
    else byNode.set(key, { attention, others: [] });
  }
  return (
    <>
      <ul class="attention">
        {[...byNode].map(([key, item]) => (
          <Item key={key} {...item} />
        ))}
      </ul>
      <MoreBelow names={[...byNode.values()].map(({ attention }) => attention.incident.node ?? "the fleet")} />
    </>
  );
}

export function NodeAttention({ node }: { node: NodeDetail }) {
  return (
    <ul class="attention">
      {node.attention.map((attention) => (
        <Item key={attention.incident.id} attention={attention} node={node} />
      ))}
    </ul>
  );
}
