import type uPlot from "uplot";
import { axisTime, memory } from "../format";
import { themeValue } from "../theme";

export interface Line {
  name: string;
  values: (number | null)[];
  /** Its place among the theme's colours, if not its place in the plot. */
  colour?: number;
}

export interface PlotShape {
  format: (value: number | null | undefined) => string;
  /** The top of the axis, for a measure that has one. */
  max?: number;
  /** For a measure whose zero means nothing. */
  floats?: boolean;
}

const POWERS_OF_TWO = Array.from({ length: 40 }, (_, power) => 2 ** power);
const COLOURS = 8;
const DASHES = [[], [6, 3], [2, 3]];

export const colourOf = (line: Line, position: number): string => `series-${(line.colour ?? position) % COLOURS}`;

/** Lines that share a colour differ in their dashes, and so do the few lines of a small plot. */
export function dashOf(position: number, lines: number): number[] {
  return DASHES[(lines <= DASHES.length ? position : Math.floor(position / COLOURS)) % DASHES.length] ?? [];
}

function fadingFill(colour: string): uPlot.Series.Fill {
  return ({ ctx, bbox }) => {
    const gradient = ctx.createLinearGradient(0, bbox.top, 0, bbox.top + bbox.height);
    gradient.addColorStop(0, `${colour}48`);
    gradient.addColorStop(1, `${colour}08`);
    return gradient;
  };
}

/** Those that no line reaches. */
const lonePoints: uPlot.Series.Points.Filter = ({ data }, series) => {
  const isKnown = (i: number) => typeof data[series]?.[i] === "number";
  return [...data[0].keys()].filter((i) => isKnown(i) && !isKnown(i - 1) && !isKnown(i + 1));
};

export function plotOptions(
  lines: Line[],
  { format, max, floats }: PlotShape,
): Omit<uPlot.Options, "width" | "height"> {
  const axis: uPlot.Axis = {
    stroke: themeValue("muted"),
    font: `11px ${themeValue("font")}`,
    grid: { stroke: themeValue("grid"), width: 1 },
    ticks: { show: false },
  };
  const range = (_: uPlot, low: number | null, high: number | null): uPlot.Range.MinMax => {
    if (max !== undefined) return [0, Math.max(max, high ?? 0)];
    if (floats && low !== null && high !== null) return [Math.max(0, Math.floor(low - 5)), Math.ceil(high + 5)];
    return [0, (high ?? 0) * 1.1 || 1];
  };
  return {
    legend: { show: false },
    padding: [10, 14, 0, 0],
    cursor: { y: false, drag: { x: false, y: false }, sync: { key: "page" }, points: { size: 6 } },
    scales: { y: { range } },
    axes: [
      {
        ...axis,
        size: 26,
        space: 80,
        values: (_, times) => times.map((at) => axisTime(at, (times.at(-1) ?? 0) - (times[0] ?? 0))),
      },
      {
        ...axis,
        size: 64,
        space: 32,
        ...(format === memory && { incrs: POWERS_OF_TWO }),
        values: (_, values) => values.map(format).map((text, i, all) => (text === all[i - 1] ? "" : text)),
      },
    ],
    series: [
      {},
      ...lines.map((line, position) => {
        const colour = themeValue(colourOf(line, position));
        return {
          stroke: colour,
          width: 1.5,
          dash: dashOf(position, lines.length),
          fill: position === 0 && lines.length <= 2 ? fadingFill(colour) : undefined,
          points: { show: false, size: 4, fill: colour, filter: lonePoints },
        };
      }),
    ],
  };
}

/** Breaks the lines where no sample came for much longer than usual, so that silence is not drawn as a reading. */
export function withGaps(times: number[], lines: Line[]): [number[], ...(number | null)[][]] {
  const steps = times
    .slice(1)
    .map((at, i) => at - (times[i] ?? at))
    .sort((a, b) => a - b);
  const longest = Math.max(60, 5 * (steps[Math.floor(steps.length * 0.9) - 1] ?? Infinity));
  const isAfterGap = (i: number) => (times[i] ?? 0) - (times[i - 1] ?? Infinity) > longest;
  return [
    times.flatMap((at, i) => (isAfterGap(i) ? [at - 1, at] : [at])),
    ...lines.map(({ values }) =>
      times.flatMap((_, i) => (isAfterGap(i) ? [null, values[i] ?? null] : [values[i] ?? null])),
    ),
  ];
}
