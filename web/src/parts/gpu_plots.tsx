import type { GpuSeries, NodeSamples } from "../api/node_types";
import { READINGS, useApi } from "../api/use_api";
import { byteRate, celsius, megahertz, memory, percent, watts } from "../format";
import { pathTo } from "../route";
import { Empty, Loaded, Panel } from "../ui/layout";
import { gpuName } from "../ui/links";
import { hasValues, Plot } from "../ui/plot";
import type { PlotShape } from "../ui/plot_options";

const PLOTS: (PlotShape & { title: string; measure: Exclude<keyof GpuSeries, "index" | "uuid"> })[] = [
  { title: "Utilisation", measure: "utilization", format: percent, max: 1 },
  { title: "Power", measure: "power_w", format: watts },
  { title: "Temperature", measure: "temperature_c", format: celsius, floats: true },
  { title: "SM clock", measure: "sm_clock_mhz", format: megahertz },
  { title: "Memory", measure: "memory_mib", format: memory },
  { title: "SM activity", measure: "sm_activity", format: percent, max: 1 },
  { title: "NVLink traffic", measure: "nvlink_bytes_per_s", format: byteRate },
];

function Plots({ times, gpus }: NodeSamples) {
  const plots = PLOTS.map((plot) => ({
    ...plot,
    lines: gpus.map((gpu) => ({ name: gpuName(gpu.index), values: gpu[plot.measure] })),
  })).filter(({ lines }) => hasValues(lines));
  if (plots.length === 0)
    return (
      <Panel title="Readings">
        <Empty>No readings in the last hour.</Empty>
      </Panel>
    );
  // Rows of three, after as many rows of two as leave no hole.
  const halves = [0, 4, 2][plots.length % 3] ?? 0;
  return (
    <>
      {plots.map((plot, i) => (
        <Plot key={plot.measure} {...plot} times={times} width={i < halves ? 6 : 4} />
      ))}
    </>
  );
}

/** The last hour of a node's GPUs, or of one of them. */
export function GpuPlots({ node, uuid }: { node: string; uuid?: string | null }) {
  const answer = useApi<NodeSamples>(`${pathTo("nodes", node)}/samples`, READINGS);
  return (
    <Loaded answer={answer}>
      {({ times, gpus }) => <Plots times={times} gpus={gpus.filter((gpu) => !uuid || gpu.uuid === uuid)} />}
    </Loaded>
  );
}
