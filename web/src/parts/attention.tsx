import { ActionButton, SilenceIncident } from "../actions/buttons";
import { whyNot } from "../actions/intent";
import type { Attention, FleetIncident } from "../api/incident_types";
import type { NodeDetail } from "../api/node_types";
import { count, dateTime } from "../format";
import { href } from "../route";
import { Icon } from "../ui/icon";
import { Ago, NodeLink } from "../ui/links";
import { Badge, SEVERITY_TONES, SeverityBadge } from "../ui/status";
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
          <dd>{next_action}</dd>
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
  const { finding } = incident;
  return (
    <>
      {kind && incident.node && (
        <ActionButton to={{ kind, node: incident.node }} look="primary" obstacle={node && whyNot(node, kind)} />
      )}
      {finding.action === "service-hardware" && finding.uuid && (
        <a class="button" href={href("gpus", finding.uuid, { show: "ticket" })}>
          <Icon name="audit" />
          Ticket
        </a>
      )}
      <SilenceIncident incident={incident} />
    </>
  );
}

/** On a node's own page, each has its evidence. */
export function AttentionList({ list, node }: { list: Attention[]; node?: NodeDetail }) {
  return (
    <ul class="attention">
      {list.map((attention) => {
        const { incident } = attention;
        const { finding } = incident;
        return (
          <li key={incident.id} class={SEVERITY_TONES[finding.severity]}>
            <div class="attention-head">
              <SeverityBadge severity={finding.severity} />
              {!node && (
                <b>
                  <Where incident={incident} />
                </b>
              )}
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
            <a class="attention-summary" href={href("incidents", incident.id)}>
              {finding.summary || finding.id}
            </a>
            <NextSteps attention={attention} />
            {node && finding.evidence.length > 0 && <EvidenceLines evidence={finding.evidence} />}
            <div class="tools">
              <AttentionButtons attention={attention} node={node} />
            </div>
          </li>
        );
      })}
    </ul>
  );
}
