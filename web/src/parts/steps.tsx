import type { NodeStep } from "../api/incident_types";
import { Empty } from "../ui/layout";
import { Ago, NodeLink } from "../ui/links";
import { Badge, PhaseBadge } from "../ui/status";

export function Steps({ steps, hidesNode }: { steps: NodeStep[]; hidesNode?: boolean }) {
  if (steps.length === 0) return <Empty>gpuward has taken no steps.</Empty>;
  return (
    <ol class="steps">
      {steps.map(({ node, step }) => (
        <li key={`${node} ${step.at} ${step.phase}`}>
          <div>
            {!hidesNode && <NodeLink name={node} />}
            <PhaseBadge phase={step.phase} />
            {step.needs_a_person && (
              <Badge tone="warn" icon="user">
                Needs a person
              </Badge>
            )}
            <span class="note">
              <Ago at={step.at} />
            </span>
          </div>
          <p>{step.cause}</p>
        </li>
      ))}
    </ol>
  );
}
