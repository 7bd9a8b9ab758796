import type { ComponentChildren } from "preact";
import type { Phase, Severity, Verdict } from "../api/incident_types";
import { words } from "../format";
import { Icon, type IconName } from "./icon";

export type Tone = Verdict | "info";

export const VERDICTS: Record<Verdict, string> = {
  healthy: "Healthy",
  warn: "Warning",
  drain: "Critical",
  unknown: "Unknown",
};
export const SEVERITY_TONES: Record<Severity, Tone> = { info: "info", warning: "warn", critical: "drain" };

export function Badge({ tone, icon = tone, children }: { tone: Tone; icon?: IconName; children: ComponentChildren }) {
  return (
    <span class={`badge ${tone}`}>
      <Icon name={icon} />
      {children}
    </span>
  );
}

export function VerdictBadge({ verdict }: { verdict: Verdict }) {
  return <Badge tone={verdict}>{VERDICTS[verdict]}</Badge>;
}

export function SeverityBadge({ severity }: { severity: Severity }) {
  return <Badge tone={SEVERITY_TONES[severity]}>{words(severity)}</Badge>;
}

export function PhaseBadge({ phase }: { phase: Phase }) {
  if (phase === "in-service")
    return (
      <Badge tone="healthy" icon="play">
        In service
      </Badge>
    );
  if (phase === "held")
    return (
      <Badge tone="drain" icon="pause">
        Held
      </Badge>
    );
  return (
    <Badge tone="info" icon="auto">
      {words(phase)}
    </Badge>
  );
}

export function Notice({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return (
    <div class={`notice ${tone}`} role={tone === "drain" || tone === "warn" ? "alert" : undefined}>
      <Icon name={tone} />
      <div>{children}</div>
    </div>
  );
}
