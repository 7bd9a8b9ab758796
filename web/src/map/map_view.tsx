import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { FleetMap, MapNode } from "../api/fleet_types";
import { useCell } from "../cell";
import { count } from "../format";
import { href } from "../route";
import { theme } from "../theme";
import { useWidth } from "../ui/use_width";
import { moved } from "./keys";
import { cellBox, layOut, type Spot, spotAt } from "./layout";
import { Legend } from "./legend";
import { describe, MEASURES } from "./measures";
import { paint } from "./paint";

/** A phone is scrolled anyway, and names matter more there than seeing all at once. */
const NARROW = 500;
const NARROW_HEIGHT = 1000;

export function MapView({ map, nodes, wantedHeight }: { map: FleetMap; nodes: MapNode[]; wantedHeight: number }) {
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const cursor = useRef<HTMLDivElement>(null);
  const width = useWidth(frame);
  const look = useCell(theme);
  const layout = useMemo(
    () => layOut(width ? nodes : [], width, width < NARROW ? NARROW_HEIGHT : wantedHeight),
    [nodes, width, wantedHeight],
  );
  const [pointed, setPointed] = useState<Spot | null>(null);
  const [keyed, setKeyed] = useState<Spot | null>(null);

  useLayoutEffect(() => {
    if (canvas.current && width) paint(canvas.current, map, layout);
  }, [map, layout, look]);
  useEffect(() => {
    if (keyed) cursor.current?.scrollIntoView({ block: "nearest" });
  }, [keyed]);

  const spotOf = (event: MouseEvent) => spotAt(layout, event.offsetX, event.offsetY);
  const open = (spot: Spot | null) => {
    const node = spot && nodes[spot.tile];
    if (node) location.hash = href("nodes", node.name, { gpu: spot.gpu });
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter") open(keyed);
    if (event.key === "Escape") setKeyed(null);
    const to = moved(
      layout,
      keyed && nodes[keyed.tile] ? keyed : { tile: 0, gpu: 0 },
      event.key === "N" ? "n" : event.key,
    );
    if (!to) return;
    event.preventDefault();
    setPointed(null);
    setKeyed(to);
  };

  const spot = pointed ?? keyed;
  const tile = spot && layout.tiles[spot.tile];
  const shown = tile && { box: cellBox(layout, tile, spot.gpu), ...describe(map, tile.node, spot.gpu) };
  const gpus = nodes.reduce((sum, node) => sum + node.health.length, 0);
  return (
    <>
      <div
        ref={frame}
        class="map"
        role="application"
        tabIndex={0}
        aria-busy={width === 0}
        aria-describedby="map-keys"
        aria-label={`${MEASURES[map.measure]} of ${count(gpus, "GPU")} in ${count(nodes.length, "node")}`}
        onKeyDown={onKeyDown}
        onFocus={(event) => {
          if (event.currentTarget.matches(":focus-visible")) setKeyed({ tile: 0, gpu: 0 });
        }}
        onBlur={() => setKeyed(null)}
      >
        <canvas
          ref={canvas}
          style={{ width: `${width}px`, height: `${layout.height}px`, cursor: pointed ? "pointer" : "" }}
          onMouseMove={(event) => setPointed(spotOf(event))}
          onMouseLeave={() => setPointed(null)}
          onClick={(event) => open(spotOf(event))}
        />
        {shown && (
          <div
            ref={cursor}
            class="map-cursor"
            style={{
              left: `${shown.box.x}px`,
              top: `${shown.box.y}px`,
              width: `${shown.box.width}px`,
              height: `${shown.box.height}px`,
            }}
          />
        )}
        <div role="status">
          {shown && (
            <div
              class="map-tip"
              style={{
                left: `${shown.box.x}px`,
                top: `${shown.box.y}px`,
                translate: `${(-100 * shown.box.x) / width}% -100%`,
              }}
            >
              <b>{shown.name}</b> {shown.state}
            </div>
          )}
        </div>
      </div>
      <Legend map={map} hasLabels={layout.label > 0} />
    </>
  );
}
