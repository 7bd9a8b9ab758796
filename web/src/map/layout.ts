import type { MapNode } from "../api/fleet_types";

// Each node is a tile on a grid, with a cell for each GPU. A node with many GPUs takes several places. All in CSS pixels.

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Tile extends Box {
  node: MapNode;
}

interface Scale {
  /** From one cell to the next. */
  pitch: number;
  rows: number;
  /** The height of a node's name, or 0 where there is no room for one. */
  label: number;
  gap: number;
}

export interface Layout extends Scale {
  tiles: Tile[];
  width: number;
  height: number;
}

/** A GPU, by its node's place among the tiles and its own in the node. */
export interface Spot {
  tile: number;
  gpu: number;
}

const GPUS_IN_A_PLACE = 8;

/** From the roomiest to the densest. */
const SCALES: Scale[] = [
  ...[36, 32, 28, 26, 24, 22, 20, 18, 17, 16, 15, 14, 13, 12].map((pitch) => ({
    pitch,
    rows: 1,
    label: 18,
    gap: pitch >= 24 ? 18 : 10,
  })),
  ...[14, 12, 10, 8, 7, 6, 5, 4, 3, 2].map((pitch) => ({ pitch, rows: 2, label: 0, gap: Math.ceil(pitch / 3) })),
];

/** A node that has told of no GPU still has a cell. */
export const cellsOf = (node: MapNode): number => Math.max(1, node.health.length);

const placesOf = (node: MapNode) => Math.ceil(cellsOf(node) / GPUS_IN_A_PLACE);

function gridOf(scale: Scale, width: number) {
  const placeWidth = (GPUS_IN_A_PLACE / scale.rows) * scale.pitch + scale.gap;
  return {
    placeWidth,
    columns: Math.max(1, Math.floor((width + scale.gap) / placeWidth)),
    height: scale.label + scale.rows * scale.pitch,
  };
}

/** At the largest scale that keeps within `wantedHeight`, or else at the smallest. */
export function layOut(nodes: MapNode[], width: number, wantedHeight: number): Layout {
  const places = nodes.reduce((sum, node) => sum + placesOf(node), 0);
  const fits = (scale: Scale) => {
    const { columns, height } = gridOf(scale, width);
    return Math.ceil(places / columns) * (height + scale.gap) <= wantedHeight;
  };
  const scale = SCALES.reduce((best, next) => (fits(best) ? best : next));
  const { placeWidth, columns, height } = gridOf(scale, width);
  const stride =
    scale.label && columns > 1 && places >= columns
      ? Math.floor((width + scale.gap - placeWidth) / (columns - 1))
      : placeWidth;

  let column = 0;
  let y = 0;
  const tiles = nodes.map((node) => {
    const span = Math.min(columns, placesOf(node));
    if (column + span > columns) [column, y] = [0, y + height + scale.gap];
    const tile = { node, x: column * stride, y, width: span * placeWidth - scale.gap, height };
    column += span;
    return tile;
  });
  return { ...scale, tiles, width, height: y + height };
}

const columnsOf = (layout: Layout, tile: Tile) => Math.ceil(cellsOf(tile.node) / layout.rows);

export function cellBox(layout: Layout, tile: Tile, gpu: number): Box {
  const columns = columnsOf(layout, tile);
  const width = Math.min(layout.pitch, tile.width / columns);
  const between = layout.pitch >= 12 && width >= 8 ? 2 : layout.pitch >= 5 ? 1 : 0;
  return {
    x: tile.x + (gpu % columns) * width,
    y: tile.y + layout.label + Math.floor(gpu / columns) * layout.pitch,
    width: width - between,
    height: layout.pitch - between,
  };
}

export function spotAt(layout: Layout, x: number, y: number): Spot | null {
  const { gap, pitch, label, rows } = layout;
  const position = layout.tiles.findIndex(
    (t) => y >= t.y && y < t.y + t.height + gap && x >= t.x && x < t.x + t.width + gap,
  );
  const tile = layout.tiles[position];
  if (!tile) return null;
  const columns = columnsOf(layout, tile);
  const column = Math.min(columns - 1, Math.floor((x - tile.x) / Math.min(pitch, tile.width / columns)));
  const row = Math.min(rows - 1, Math.max(0, Math.floor((y - tile.y - label) / pitch)));
  return { tile: position, gpu: Math.min(cellsOf(tile.node) - 1, row * columns + column) };
}
