import type { FleetMap, MapNode } from "../src/api/fleet_types";
import { moved } from "../src/map/keys";
import { cellBox, cellsOf, layOut, type Spot, spotAt } from "../src/map/layout";
import { expect, heading, open, test } from "./fixtures";
import { PlayedNode } from "./played_node";

const fleet = (size: number, gpusOf: (position: number) => number): MapNode[] =>
  Array.from({ length: size }, (_, i) => ({
    name: `n${i}`,
    verdict: "healthy",
    is_out: false,
    health: "h".repeat(gpusOf(i)),
    values: [],
  }));

test("in any fleet and width, every GPU is on the map, under its own pointer, and within reach of the keys", () => {
  for (const size of [1, 7, 40, 300, 2000]) {
    for (const width of [310, 700, 1900]) {
      const layout = layOut(
        fleet(size, (i) => [8, 4, 0, 72, 1, 16, 7][i % 7] ?? 0),
        width,
        400,
      );
      const wrong: Spot[] = [];
      let reached: Spot | null = { tile: 0, gpu: 0 };
      layout.tiles.forEach((tile, position) => {
        for (let gpu = 0; gpu < cellsOf(tile.node); ++gpu) {
          const box = cellBox(layout, tile, gpu);
          const isInside = box.width > 0 && box.x + box.width <= width && box.y + box.height <= layout.height;
          const found = [spotAt(layout, box.x + box.width / 2, box.y + box.height / 2), reached];
          if (!isInside || found.some((spot) => spot?.tile !== position || spot.gpu !== gpu))
            wrong.push({ tile: position, gpu });
          reached = moved(layout, { tile: position, gpu }, "ArrowRight");
        }
      });
      expect(wrong, `${size} nodes in ${width} px`).toEqual([]);
    }
  }
});

test("pointing names a GPU, clicking opens it, and a fault has a mark besides its colour", async ({ page, hub }) => {
  await (await PlayedNode.join(hub, "n1")).fail();
  await open(page, hub, "map");
  const map = page.getByRole("application");
  const canvas = map.locator("canvas");
  await canvas.hover({ position: { x: 50, y: 30 } });
  await expect(map.getByRole("status")).toHaveText("n1 GPU 1 Healthy, node critical");
  const coloursAcross = (x: number) =>
    canvas.evaluate(
      (drawn: HTMLCanvasElement, left) =>
        new Set(
          new Uint32Array(drawn.getContext("2d")?.getImageData(left, 22, 26, 26).data.buffer ?? new ArrayBuffer(0)),
        ).size,
      x,
    );
  expect(await coloursAcross(4)).toBeGreaterThan(1);
  expect(await coloursAcross(40)).toBe(1);
  await canvas.click({ position: { x: 50, y: 30 } });
  await expect(heading(page)).toHaveText("n1");
  await expect(page.locator("tr[aria-current]")).toContainText("GPU 1");
});

test("80,000 GPUs fit on one screen, and the one fault among them can be found, and they are fetched seldom", async ({
  page,
  hub,
}) => {
  const nodes = fleet(10_000, () => 8).with(7777, {
    name: "n7777",
    verdict: "drain",
    is_out: true,
    health: "hhhhhdhh",
    values: [],
  });
  const json: FleetMap = { measure: "health", full_scale: 0, nodes };
  const askedAt: number[] = [];
  await page.route("**/api/v1/map?*", (route) => {
    askedAt.push(Date.now());
    return route.fulfill({ json });
  });
  await open(page, hub, "map");
  const map = page.getByRole("application", { name: "Health of 80,000 GPUs in 10,000 nodes" });
  await expect(map).toBeInViewport({ ratio: 1 });
  await map.press("n");
  await expect(map.getByRole("status")).toHaveText("n7777 GPU 5 Critical, out of service");

  // Each change reaches the menu's count. A slow machine can only lengthen the rests.
  for (const count of [1, 2, 3, 4]) {
    await (await PlayedNode.join(hub, `m${count}`)).fail({ id: `site-${count}`, code: null });
    await expect(page.getByRole("link", { name: "Overview" })).toContainText(String(count));
  }
  expect(askedAt.slice(1).filter((at, i) => at - (askedAt[i] ?? 0) < 7000)).toEqual([]);
});
