import { cellsOf, type Layout, type Spot } from "./layout";

/** Where a key leads from a spot; nothing if the key is not the map's. */
export function moved({ tiles }: Layout, from: Spot, key: string): Spot | null {
  const here = tiles[from.tile];
  if (!here) return null;
  const into = (tile: number, gpu: number): Spot => {
    const node = tiles[tile]?.node;
    return node ? { tile, gpu: Math.min(gpu, cellsOf(node) - 1) } : from;
  };
  switch (key) {
    case "ArrowRight":
      return from.gpu + 1 < cellsOf(here.node) ? into(from.tile, from.gpu + 1) : into(from.tile + 1, 0);
    case "ArrowLeft":
      return from.gpu > 0 ? into(from.tile, from.gpu - 1) : into(from.tile - 1, Infinity);
    case "ArrowUp":
      return into(
        tiles.findLastIndex(({ x, y }) => y < here.y && x <= here.x),
        from.gpu,
      );
    case "ArrowDown": {
      const below = tiles.find(({ y }) => y > here.y)?.y;
      return into(
        tiles.findLastIndex(({ x, y }) => y === below && x <= here.x),
        from.gpu,
      );
    }
    case "Home":
      return into(0, 0);
    case "End":
      return into(tiles.length - 1, Infinity);
    case "n": {
      const after = (start: number) => tiles.findIndex(({ node }, i) => i > start && node.verdict !== "healthy");
      const next = after(from.tile) >= 0 ? after(from.tile) : after(-1);
      return into(next, Math.max(0, tiles[next]?.node.health.search(/[^h]/) ?? 0));
    }
    default:
      return null;
  }
}
