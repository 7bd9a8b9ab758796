import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { useCell } from "../cell";
import { dateTime } from "../format";
import { theme } from "../theme";
import { Empty, Panel, type Width } from "./layout";
import { colourOf, dashOf, type Line, plotOptions, type PlotShape, withGaps } from "./plot_options";
import { useWidth } from "./use_width";

const HEIGHT = 190;

interface Props extends PlotShape {
  title: string;
  width?: Width;
  times: number[];
  lines: Line[];
}

/** The legend has each line's value under the pointer, or else its latest. Choosing a line there shows it alone. */
function Chart({
  title,
  times,
  lines,
  pointAt,
  pointed,
  ...shape
}: Props & { pointed: number | null; pointAt: (at: number | null) => void }) {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const width = useWidth(box);
  const [alone, setAlone] = useState<string | null>(null);
  const data = withGaps(times, lines);
  const look = [useCell(theme), ...lines.map(({ name }) => name)].join();

  useLayoutEffect(() => {
    if (!box.current || width === 0) return undefined;
    const setCursor = ({ cursor: { idx }, data: [at] }: uPlot) => pointAt(at[idx ?? -1] ?? null);
    const made = new uPlot(
      { ...plotOptions(lines, shape), width, height: HEIGHT, hooks: { setCursor: [setCursor] } },
      data,
      box.current,
    );
    plot.current = made;
    return () => made.destroy();
  }, [look, width]);
  useLayoutEffect(() => {
    plot.current?.setData(data);
  }, [times]);
  useLayoutEffect(() => {
    lines.forEach(({ name }, i) => plot.current?.setSeries(i + 1, { show: alone === null || alone === name }));
  }, [alone, look, width]);

  const position = pointed === null ? -1 : data[0].indexOf(pointed);
  return (
    <>
      <div
        ref={box}
        class="plot"
        role="img"
        aria-label={`${title} from ${dateTime(times[0])} to ${dateTime(times.at(-1))}`}
      />
      <div class="plot-legend">
        {lines.map((line, i) => (
          <button
            key={i}
            aria-pressed={alone === line.name}
            onClick={() => setAlone(alone === line.name ? null : line.name)}
          >
            <svg viewBox="0 0 15 4" aria-hidden="true" style={{ stroke: `var(--${colourOf(line, i)})` }}>
              <path d="M0 2h15" stroke-dasharray={dashOf(i, lines.length).join(" ")} />
            </svg>
            {line.name} <b>{shape.format(data[i + 1]?.at(position))}</b>
          </button>
        ))}
      </div>
    </>
  );
}

export const hasValues = (lines: Line[]): boolean => lines.some(({ values }) => values.some((value) => value !== null));

export function Plot(props: Props) {
  const [pointed, pointAt] = useState<number | null>(null);
  return (
    <Panel title={props.title} width={props.width} note={pointed !== null && dateTime(pointed).slice(5)}>
      {hasValues(props.lines) ? <Chart {...props} pointed={pointed} pointAt={pointAt} /> : <Empty>No readings.</Empty>}
    </Panel>
  );
}
