import type { FleetMap } from "../api/fleet_types";
import type { Verdict } from "../api/incident_types";
import { VERDICTS } from "../ui/status";
import { MARKS } from "./marks";
import { inUnits, scaleStart } from "./measures";

function Key({ look, mark, name }: { look: string; mark: string; name: string }) {
  return (
    <span>
      <svg class={`map-key is-${look}`} viewBox="0 0 12 12" aria-hidden="true">
        <path d={mark} />
      </svg>
      {name}
    </span>
  );
}

export function Legend({ map: { measure, full_scale }, hasLabels }: { map: FleetMap; hasLabels: boolean }) {
  return (
    <div class="map-legend">
      {measure === "health" ? (
        (Object.keys(VERDICTS) as Verdict[]).map((verdict) => (
          <Key key={verdict} look={verdict} mark={MARKS[verdict]} name={VERDICTS[verdict]} />
        ))
      ) : (
        <>
          <span>
            {inUnits(measure, scaleStart(measure))}
            <span class="map-ramp" style={{ background: `linear-gradient(to right, var(--ramp-${measure}))` }} />
            {inUnits(measure, full_scale)}
          </span>
          <Key look="unknown" mark={MARKS.unknown} name="No reading" />
        </>
      )}
      <Key look={hasLabels ? "out" : "ringed"} mark={hasLabels ? "M4 2.5v7M8 2.5v7" : ""} name="Out of service" />
      <span class="map-keys" id="map-keys">
        Arrow keys move, N finds the next problem, Enter opens
      </span>
    </div>
  );
}
