import type { FleetMap } from "../api/fleet_types";
import type { Verdict } from "../api/incident_types";
import { themeValue } from "../theme";
import { type Box, cellBox, cellsOf, type Layout, type Tile } from "./layout";
import { MARKS } from "./marks";
import { scaleStart, verdictOf } from "./measures";
import { rampOf, type Shade } from "./ramp";

const SMALLEST_MARKED_CELL = 10;
const SMALLEST_NUMBERED_CELL = 20;
/** Where cells are too small for marks, a node in trouble gets one flag, which covers its neighbours if they are few. */
const FLAG = 12;
const MOST_LARGE_FLAGS = 400;
/** The last lies on top. */
const FLAG_ORDER: Verdict[] = ["unknown", "warn", "drain"];

class Painter {
  readonly #colours = Object.fromEntries(
    ["healthy", "warn", "drain", "unknown", "ink", "text", "muted", "panel"].map((name) => [
      name,
      themeValue(`map-${name}`),
    ]),
  );
  readonly #marks = Object.fromEntries(Object.entries(MARKS).map(([verdict, path]) => [verdict, new Path2D(path)]));
  readonly #font = themeValue("font");
  readonly #ramp: Shade[];
  #fill = "";
  #stroke = "";

  constructor(
    readonly pen: CanvasRenderingContext2D,
    readonly map: FleetMap,
    readonly layout: Layout,
  ) {
    this.#ramp = map.measure === "health" ? [] : rampOf(map.measure);
    pen.lineCap = pen.lineJoin = "round";
    pen.textBaseline = "middle";
  }

  paint(): void {
    const { tiles, label, pitch } = this.layout;
    for (const tile of tiles) this.#cells(tile);
    if (label) {
      for (const tile of tiles) this.#label(tile);
      return;
    }
    for (const tile of tiles) if (tile.node.is_out) this.#outline(tile, "text", -0.5);
    if (this.map.measure !== "health") return;
    const isFlagged = ({ node }: Tile) =>
      node.verdict !== "healthy" && (pitch < SMALLEST_MARKED_CELL || !/[^h]/.test(node.health));
    const flagged = tiles
      .filter(isFlagged)
      .sort((a, b) => FLAG_ORDER.indexOf(a.node.verdict) - FLAG_ORDER.indexOf(b.node.verdict));
    const areFew = flagged.length <= MOST_LARGE_FLAGS;
    for (const tile of flagged) {
      if (!areFew && tile.node.verdict === "unknown") continue; // it is hollow already
      const size = areFew ? FLAG : Math.min(FLAG, tile.height);
      const [x, y] = [tile.x + (tile.width - size) / 2, tile.y + (tile.height - size) / 2].map((at) =>
        Math.max(0, Math.round(at)),
      );
      this.#state({ x: x ?? 0, y: y ?? 0, width: size, height: size }, tile.node.verdict);
    }
  }

  #colour(name: string): string {
    return this.#colours[name] ?? "";
  }

  /** Setting a colour costs more than filling a cell. */
  #use(fill: string): void {
    if (fill !== this.#fill) this.pen.fillStyle = this.#fill = fill;
  }

  #box({ x, y, width, height }: Box, fill: string): void {
    this.#use(fill);
    if (height < SMALLEST_MARKED_CELL) {
      this.pen.fillRect(x, y, width, height);
      return;
    }
    this.pen.beginPath();
    this.pen.roundRect(x, y, width, height, 2);
    this.pen.fill();
  }

  #outline({ x, y, width, height }: Box, colour: string, inset = 0.5): void {
    if (colour !== this.#stroke) this.pen.strokeStyle = this.#colour((this.#stroke = colour));
    this.pen.strokeRect(x + inset, y + inset, width - 2 * inset, height - 2 * inset);
  }

  /** What is unknown is hollow, and so is never taken for what is idle. */
  #state(box: Box, verdict: Verdict): void {
    const { pen } = this;
    const size = Math.min(box.width, box.height, 18);
    // A hollow box hides only what a flag covers.
    if (verdict !== "unknown" || size === FLAG) this.#box(box, this.#colour(verdict === "unknown" ? "panel" : verdict));
    if (verdict === "unknown" && size >= 4) this.#outline(box, "unknown");
    if (verdict === "healthy" || size < (verdict === "unknown" ? SMALLEST_MARKED_CELL - 1 : 4)) return;
    pen.save();
    pen.translate(box.x + (box.width - size) / 2, box.y + (box.height - size) / 2);
    pen.scale(size / 12, size / 12);
    pen.strokeStyle = this.#colour(verdict === "unknown" ? "unknown" : "ink");
    pen.lineWidth = verdict === "drain" ? 1.7 : 1.2;
    pen.stroke(this.#marks[verdict] ?? new Path2D());
    pen.restore();
  }

  #reading(box: Box, value: number): void {
    const start = scaleStart(this.map.measure);
    const share = Math.min(1, Math.max(0, (value - start) / Math.max(1, this.map.full_scale - start)));
    const shade = this.#ramp[Math.round(share * (this.#ramp.length - 1))];
    if (!shade) return;
    this.#box(box, shade.fill);
    if (box.width < SMALLEST_NUMBERED_CELL) return;
    this.#use(shade.ink);
    this.pen.font = `${box.width < 26 ? 9 : 11}px ${this.#font}`;
    this.pen.textAlign = "center";
    this.pen.fillText(String(value), box.x + box.width / 2, box.y + box.height / 2 + 0.5, box.width - 2);
  }

  #cells(tile: Tile): void {
    const { node } = tile;
    const isHealth = this.map.measure === "health";
    if (isHealth && this.layout.pitch < 5 && node.health === "hhhhhhhh") {
      this.#state(tile, "healthy"); // its cells touch
      return;
    }
    const isUnknown = isHealth ? !/[hwd]/.test(node.health) : node.values.every((value) => value === null);
    if (isUnknown && this.layout.pitch < SMALLEST_MARKED_CELL) {
      this.#state(tile, "unknown");
      return;
    }
    for (let gpu = 0; gpu < cellsOf(node); ++gpu) {
      const box = cellBox(this.layout, tile, gpu);
      const value = node.values[gpu] ?? null;
      if (value !== null) this.#reading(box, value);
      else this.#state(box, isHealth ? verdictOf(node, gpu) : "unknown");
    }
  }

  #label({ node, x, y, width }: Tile): void {
    const { pen } = this;
    const isMarked = node.verdict !== "healthy";
    let end = x + width - 2;
    if (isMarked) {
      this.#state({ x: end - FLAG, y: y + 2, width: FLAG, height: FLAG }, node.verdict);
      end -= FLAG + 4;
    }
    if (node.is_out) {
      for (const left of [8, 3]) this.#box({ x: end - left, y: y + 4, width: 3, height: 8 }, this.#colour("text"));
      end -= FLAG;
    }
    pen.font = `${isMarked ? 600 : 400} 11px ${this.#font}`;
    pen.textAlign = "left";
    // Names differ at their ends.
    let name = node.name.slice(-60);
    while (name.length > 2 && pen.measureText(name).width > end - x) name = `…${name.slice(2)}`;
    this.#use(this.#colour(isMarked ? "text" : "muted"));
    pen.fillText(name, x, y + 9);
  }
}

export function paint(canvas: HTMLCanvasElement, map: FleetMap, layout: Layout): void {
  canvas.width = Math.round(layout.width * devicePixelRatio);
  canvas.height = Math.round(layout.height * devicePixelRatio);
  const pen = canvas.getContext("2d");
  if (!pen) return;
  pen.scale(devicePixelRatio, devicePixelRatio);
  new Painter(pen, map, layout).paint();
}
