import { useMemo } from "preact/hooks";
import type { FleetMap, MapNode } from "../api/fleet_types";
import { type Answer, useApi } from "../api/use_api";
import { count } from "../format";
import { chosen, withQuery } from "../route";
import { Segments, Select, TextFilter } from "../ui/filters";
import { Empty, Loaded, Panel, type Width } from "../ui/layout";
import { MapView } from "./map_view";
import { MEASURES } from "./measures";

const SHOWN = { all: "All nodes", problems: "With problems", out: "Out of service" };
const TESTS: Record<keyof typeof SHOWN, (node: MapNode) => boolean> = {
  all: () => true,
  problems: (node) => node.verdict !== "healthy",
  out: (node) => node.is_out,
};

/** A large fleet's map is most of a megabyte. */
const PACE = { onChange: 500, always: 5000, bytesPerSecond: 100_000 };

export const useMap = (query: URLSearchParams): Answer<FleetMap> =>
  useApi<FleetMap>(withQuery("map", { measure: chosen(MEASURES, query.get("measure")) }), PACE);

interface Props {
  answer: Answer<FleetMap>;
  query: URLSearchParams;
  wantedHeight: number;
  width?: Width;
  hasFilters?: boolean;
}

export function MapPanel({ answer, query, wantedHeight, width, hasFilters }: Props) {
  const text = query.get("q") ?? "";
  const show = chosen(SHOWN, query.get("show"));
  const nodes = useMemo(() => {
    const wanted = text.trim().toLowerCase();
    return (answer.data?.nodes ?? []).filter((node) => TESTS[show](node) && node.name.toLowerCase().includes(wanted));
  }, [answer.data, text, show]);
  const tools = (
    <>
      {hasFilters && <TextFilter label="Filter by name" name="q" value={text} />}
      {hasFilters && <Select label="Nodes to show" name="show" choices={SHOWN} value={show} />}
      <Segments label="Measure" name="measure" choices={MEASURES} value={chosen(MEASURES, query.get("measure"))} />
    </>
  );
  return (
    <Panel title="All GPUs" note={answer.data && count(nodes.length, "node")} tools={tools} width={width}>
      <Loaded answer={answer}>
        {(map) =>
          nodes.length ? (
            <MapView map={map} nodes={nodes} wantedHeight={wantedHeight} />
          ) : (
            <Empty>No nodes to show.</Empty>
          )
        }
      </Loaded>
    </Panel>
  );
}
