import type { FleetMap, MapMeasure, MapNode } from "../api/fleet_types";
import type { Verdict } from "../api/incident_types";
import { VERDICTS } from "../ui/status";

export const MEASURES: Record<MapMeasure, string> = {
  health: "Health",
  utilization: "Use",
  power: "Power",
  temperature: "Temperature",
};

const UNITS: Record<MapMeasure, string> = { health: "", utilization: "%", power: " W", temperature: " °C" };

export const inUnits = (measure: MapMeasure, value: number): string => `${value}${UNITS[measure]}`;

/** No working GPU is colder than a machine room. */
export const scaleStart = (measure: MapMeasure): number => (measure === "temperature" ? 20 : 0);

const BY_LETTER: Record<string, Verdict> = { h: "healthy", w: "warn", d: "drain" };

export const verdictOf = (node: MapNode, gpu: number): Verdict => BY_LETTER[node.health.charAt(gpu)] ?? "unknown";

/** One GPU in words, for the tooltip and for screen readers. */
export function describe({ measure }: FleetMap, node: MapNode, gpu: number): { name: string; state: string } {
  const value = node.values[gpu] ?? null;
  const parts = [
    VERDICTS[verdictOf(node, gpu)],
    measure !== "health" &&
      (value === null ? "no reading" : `${MEASURES[measure].toLowerCase()} ${inUnits(measure, value)}`),
    node.verdict !== verdictOf(node, gpu) && `node ${VERDICTS[node.verdict].toLowerCase()}`,
    node.is_out && "out of service",
  ];
  return {
    name: node.health ? `${node.name} GPU ${gpu}` : `${node.name}, no GPUs known`,
    state: parts.filter(Boolean).join(", "),
  };
}
