import type { Evidence, Unchecked } from "../api/incident_types";
import { Panel } from "../ui/layout";

export function EvidenceLines({ evidence }: { evidence: Evidence[] }) {
  return (
    <ul class="evidence">
      {evidence.map(({ source, text }, i) => (
        <li key={i}>
          <span>{source}</span> <code>{text}</code>
        </li>
      ))}
    </ul>
  );
}

export function UncheckedPanel({ unchecked }: { unchecked: Unchecked[] }) {
  if (unchecked.length === 0) return null;
  return (
    <Panel title="Not checked">
      <ul class="plain">
        {unchecked.map(({ what, why }, i) => (
          <li key={i}>
            <b>{what}</b>: {why}
          </li>
        ))}
      </ul>
    </Panel>
  );
}
