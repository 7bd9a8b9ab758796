import type { FleetIncident, IncidentDetail } from "../api/incident_types";
import { useApi } from "../api/use_api";
import { capitalised, count, dateTime } from "../format";
import { AttentionButtons, NextSteps, SilencedBadge, Where } from "../parts/attention";
import { EvidenceLines } from "../parts/evidence";
import { IncidentState, IncidentTable, lasted } from "../parts/incidents";
import { Steps } from "../parts/steps";
import { href, pathTo } from "../route";
import { Empty, Facts, Loaded, Page, Panel } from "../ui/layout";
import { GpuLink, NodeLink } from "../ui/links";
import { SeverityBadge } from "../ui/status";
import type { PageProps } from "./pages";

function About({ incident }: { incident: FleetIncident }) {
  const { finding, cleared_at, part_of } = incident;
  const device = finding.pci ?? finding.uuid ?? finding.subject;
  return (
    <Facts
      facts={{
        Where: <Where incident={incident} />,
        Device: device !== null && <GpuLink uuid={finding.uuid}>{device}</GpuLink>,
        Finding: <code>{finding.id}</code>,
        Code: finding.code !== null && <code>{finding.code}</code>,
        "Led to": finding.consequences.length > 0 && finding.consequences.join(", "),
        "Found by": incident.is_found_by_hub ? "The hub" : "The node's agent",
        Opened: dateTime(incident.opened_at),
        Lasted: lasted(incident),
        "Clears when": cleared_at === null && finding.clears_when !== "" && capitalised(finding.clears_when),
        Cleared: cleared_at !== null && [dateTime(cleared_at), incident.cleared_by].filter(Boolean).join(": "),
        "Part of": part_of !== null && <a href={href("incidents", part_of)}>Incident {part_of}</a>,
        Regraded: finding.adjustment !== null && `From ${finding.adjustment.original}: ${finding.adjustment.reason}`,
      }}
    />
  );
}

function Detail({ detail: { attention, parts, steps } }: { detail: IncidentDetail }) {
  const { incident } = attention;
  const { finding, nodes } = incident;
  return (
    <>
      <div class={`stack ${steps.length ? "w7" : ""}`}>
        <Panel title="What happened">
          <p class="lead">{finding.summary}</p>
          <NextSteps attention={attention} />
          <hr />
          <About incident={incident} />
        </Panel>
        <Panel title="Evidence" note={finding.log_lines > 0 && count(finding.log_lines, "log line")}>
          {finding.evidence.length > 0 ? (
            <EvidenceLines evidence={finding.evidence} />
          ) : (
            <Empty>None was recorded.</Empty>
          )}
          {finding.fix && !attention.next_action.includes(finding.fix) && (
            <p class="advice">
              <b>Advice:</b> {finding.fix}
            </p>
          )}
        </Panel>
      </div>
      {steps.length > 0 && (
        <Panel title="What gpuward did" width={5} body="flush">
          <Steps steps={steps} hidesNode />
        </Panel>
      )}
      {parts.length > 0 && (
        <Panel title="Its parts" note={count(parts.length, "incident")} body="flush">
          <IncidentTable incidents={parts} />
        </Panel>
      )}
      {parts.length === 0 && nodes.length > 0 && (
        <Panel title="Nodes">
          <div class="words">
            {nodes.map((name) => (
              <NodeLink key={name} name={name} />
            ))}
          </div>
        </Panel>
      )}
    </>
  );
}

export function IncidentPage({ id }: PageProps) {
  const answer = useApi<IncidentDetail>(pathTo("incidents", id));
  const attention = answer.data?.attention;
  const incident = attention?.incident;
  const badges = incident && (
    <>
      <SeverityBadge severity={incident.finding.severity} />
      {incident.silenced_until && incident.cleared_at === null ? (
        <SilencedBadge incident={incident} />
      ) : (
        <IncidentState incident={incident} />
      )}
    </>
  );
  return (
    <Page
      title={`Incident ${id}`}
      badges={badges}
      tools={attention?.incident.cleared_at === null && <AttentionButtons attention={attention} />}
    >
      <Loaded answer={answer}>{(detail) => <Detail detail={detail} />}</Loaded>
    </Page>
  );
}
