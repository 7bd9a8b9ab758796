import type { FleetSample, Overview, VerdictCounts } from "../api/fleet_types";
import type { Verdict } from "../api/incident_types";
import type { JobGroup } from "../api/job_types";
import { hours, percent, watts, whole } from "../format";
import { href } from "../route";
import { Icon } from "../ui/icon";
import { Bar, Stat } from "../ui/stat";
import { VERDICTS } from "../ui/status";
import { wastedShare } from "./waste";

const ALL = Object.keys(VERDICTS) as Verdict[];

export const totalOf = (counts: VerdictCounts): number => ALL.reduce((sum, verdict) => sum + counts[verdict], 0);

/** A count of GPUs in use is not known while none is being read. */
export const ifRead = (sample: FleetSample, what: "held_gpus" | "idle_held_gpus"): number | null =>
  sample.utilization === null ? null : sample[what];

function Counts({ name, counts, note }: { name: string; counts: VerdictCounts; note?: string }) {
  return (
    <Stat name={name} value={whole(totalOf(counts))} note={note}>
      <div class="shares" aria-hidden="true">
        {ALL.map(
          (verdict) =>
            counts[verdict] > 0 && <span key={verdict} class={verdict} style={{ flexGrow: counts[verdict] }} />,
        )}
      </div>
      <div class="counts">
        {ALL.map((verdict) => (
          <a key={verdict} class={counts[verdict] ? verdict : "none"} href={href("nodes", "", { verdict })}>
            <Icon name={verdict} />
            <b>{whole(counts[verdict])}</b> {VERDICTS[verdict].toLowerCase()}
          </a>
        ))}
      </div>
    </Stat>
  );
}

export function FleetStats({ overview, lastDay }: { overview: Overview; lastDay?: JobGroup }) {
  const { use, trend, nodes_out_of_service: out } = overview;
  const share = lastDay ? wastedShare(lastDay) : null;
  return (
    <div class="stats w5">
      <Counts name="Nodes" counts={overview.nodes} note={out ? `${whole(out)} out of service` : undefined} />
      <Counts
        name="GPUs"
        counts={overview.gpus}
        note={use.held_gpus ? `${whole(use.held_gpus)} held by jobs` : undefined}
      />
      <Stat name="Utilisation" hue="blue" value={percent(use.utilization)} trend={trend.map((at) => at.utilization)} />
      <Stat name="Power" hue="purple" value={watts(use.power_w)} trend={trend.map((at) => at.power_w)} />
      <Stat
        name="Held but idle"
        hue="orange"
        value={whole(ifRead(use, "idle_held_gpus"))}
        note="GPUs"
        trend={trend.map((at) => ifRead(at, "idle_held_gpus"))}
      />
      <Stat name="Wasted, last day's jobs" hue="orange" value={hours(lastDay?.wasted_s)} note="GPU-hours">
        {share !== null && (
          <div class="stat-foot">
            <Bar share={share} hue="orange" />
            <a href={href("jobs")}>
              {percent(share)} of {hours(lastDay?.gpu_s)} held
            </a>
          </div>
        )}
      </Stat>
    </div>
  );
}
