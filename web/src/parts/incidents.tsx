import type { FleetIncident } from "../api/incident_types";
import { now } from "../clock";
import { duration } from "../format";
import { href } from "../route";
import { Ago } from "../ui/links";
import { Badge, SeverityBadge } from "../ui/status";
import { Table } from "../ui/table";
import { Where } from "./attention";

export function IncidentState({ incident }: { incident: FleetIncident }) {
  if (incident.cleared_at !== null) return <Badge tone="healthy">Cleared</Badge>;
  if (incident.silenced_until)
    return (
      <Badge tone="unknown" icon="silence">
        Silenced
      </Badge>
    );
  return (
    <Badge tone="info" icon="incident">
      Open
    </Badge>
  );
}

export const lasted = ({ opened_at, cleared_at }: FleetIncident): string => duration((cleared_at ?? now()) - opened_at);

export function IncidentTable({ incidents, hidesNode }: { incidents: FleetIncident[]; hidesNode?: boolean }) {
  return (
    <Table
      rows={incidents}
      keyOf={({ id }) => id}
      empty="No incidents."
      columns={[
        {
          name: "Incident",
          kind: "prose",
          cell: ({ id, finding, part_of }) => (
            <>
              <a href={href("incidents", id)}>{finding.summary || finding.id}</a>
              {part_of !== null && <span class="note"> (part of incident {part_of})</span>}
            </>
          ),
        },
        { name: "Severity", cell: ({ finding }) => <SeverityBadge severity={finding.severity} /> },
        !hidesNode && { name: "Node", cell: (incident) => <Where incident={incident} /> },
        { name: "State", cell: (incident) => <IncidentState incident={incident} /> },
        { name: "Opened", kind: "number", cell: (incident) => <Ago at={incident.opened_at} /> },
        { name: "Lasted", kind: "number", cell: lasted },
      ]}
    />
  );
}
