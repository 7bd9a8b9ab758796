import type { FleetIncident } from "../api/incident_types";
import { now } from "../clock";
import { axisTime, dateTime } from "../format";
import { Icon } from "../ui/icon";
import { Panel } from "../ui/layout";
import { SEVERITY_TONES } from "../ui/status";
import { IncidentTable } from "./incidents";

const SHORTEST_SPAN_S = 3600;
const MOST_LANES = 12;

/** A lane for each kind of finding. The table below it says the same in words. */
function Lanes({ incidents }: { incidents: FleetIncident[] }) {
  const end = now();
  const span = Math.max(SHORTEST_SPAN_S, ...incidents.map(({ opened_at }) => (end - opened_at) * 1.05));
  const percentOf = (seconds: number) => `${(100 * Math.max(0, seconds)) / span}%`;
  const kinds = [...new Set(incidents.map(({ finding }) => finding.id))].slice(0, MOST_LANES);
  return (
    <div class="lanes" aria-hidden="true">
      {kinds.map((kind) => (
        <div key={kind}>
          <code>{kind}</code>
          <div class="lane">
            {incidents
              .filter(({ finding }) => finding.id === kind)
              .map(({ id, finding, opened_at, cleared_at }) => (
                <span
                  key={id}
                  class={SEVERITY_TONES[finding.severity]}
                  title={`${finding.summary}\n${dateTime(opened_at)} to ${cleared_at === null ? "now" : dateTime(cleared_at)}`}
                  style={{
                    right: percentOf(end - (cleared_at ?? end)),
                    width: percentOf((cleared_at ?? end) - opened_at),
                  }}
                >
                  <Icon name={SEVERITY_TONES[finding.severity]} />
                </span>
              ))}
          </div>
        </div>
      ))}
      <div>
        <span />
        <div class="lane-axis">
          {[4, 3, 2, 1].map((quarters) => (
            <span key={quarters}>{axisTime(end - (span * quarters) / 4, span)}</span>
          ))}
          <span>now</span>
        </div>
      </div>
    </div>
  );
}

export function IncidentTimeline({ incidents, hidesNode }: { incidents: FleetIncident[]; hidesNode?: boolean }) {
  return (
    <Panel title="Incident timeline" body="flush">
      {incidents.length > 0 && <Lanes incidents={incidents} />}
      <IncidentTable incidents={incidents} hidesNode={hidesNode} />
    </Panel>
  );
}
