import type { ComponentChildren } from "preact";
import { percent } from "../format";

type Hue = "blue" | "purple" | "orange" | "green";

function Sparkline({ values }: { values: (number | null)[] }) {
  const top = Math.max(...values.map((value) => value ?? 0)) * 1.1 || 1;
  const runs: [number, number][][] = [[]];
  values.forEach((value, i) => {
    if (value === null) runs.push([]);
    else runs.at(-1)?.push([(i / (values.length - 1)) * 100, 100 - (value / top) * 100]);
  });
  return (
    <svg class="sparkline" viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
      {runs
        .filter((run) => run.length > 1)
        .map((run, i) => (
          <g key={i}>
            <polygon points={`${run[0]?.[0] ?? 0},100 ${run.join(" ")} ${run.at(-1)?.[0] ?? 0},100`} />
            <polyline points={run.join(" ")} />
          </g>
        ))}
    </svg>
  );
}

interface StatProps {
  name: string;
  value: string;
  note?: ComponentChildren;
  hue?: Hue;
  trend?: (number | null)[];
  children?: ComponentChildren;
}

export function Stat({ name, value, note, hue, trend, children }: StatProps) {
  return (
    <div class={`panel stat ${hue ?? ""}`} role="group" aria-label={name}>
      <div class="stat-name">{name}</div>
      <div class="stat-line">
        <span class="stat-value">{value}</span>
        {note && <span class="note">{note}</span>}
      </div>
      {trend && <Sparkline values={trend} />}
      {children}
    </div>
  );
}

export function Bar({ share, hue }: { share: number; hue: Hue }) {
  return (
    <span class={`bar ${hue}`}>
      <span style={{ width: `${Math.min(1, share) * 100}%` }} />
    </span>
  );
}

/** A share as a bar with its figure. */
export function Gauge({
  share,
  hue = "blue",
  text = percent(share),
}: {
  share: number | null;
  hue?: Hue;
  text?: string;
}) {
  return (
    <span class="gauge">
      {share !== null && <Bar share={share} hue={hue} />}
      <span>{text}</span>
    </span>
  );
}
