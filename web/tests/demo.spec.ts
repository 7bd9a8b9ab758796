import type { Page } from "@playwright/test";
import axe from "axe-core";
import type { IncidentList } from "../src/api/incident_types";
import type { FleetJob, FleetJobList } from "../src/api/job_types";
import { expect, heading, open, panel, settled, test } from "./fixtures";
import type { Server } from "./hub";

/** Each page's route, and a panel of it with something that it must show. */
async function everyPage(demo: Server): Promise<[string, string, RegExp][]> {
  const { incidents } = await demo.get<IncidentList>("incidents?node=sim-23&open=true");
  const fault = incidents.find(({ finding }) => finding.id === "row-remap-failed");
  const { jobs } = await demo.get<FleetJobList>("jobs?node=sim-07&running=false&limit=2000");
  const failed = await Promise.all(
    jobs.filter((job) => job.has_failed).map(({ number }) => demo.get<FleetJob>(`jobs/${number}`)),
  );
  const struck = failed.find(({ ended_by }) => ended_by);
  return [
    ["", "Needs attention", /sim-23/],
    ["map?measure=temperature", "All GPUs", /40 nodes.*°C/],
    ["nodes", "The worst first", /sim-23/],
    ["nodes/sim-23", "Tests", /Level \d on sim-23/],
    [`gpus/${fault?.finding.uuid ?? ""}`, "Where it has been", /sim-23/],
    [`gpus/${fault?.finding.uuid ?? ""}?show=ticket`, "Hardware ticket", /Serial/i],
    ["incidents", "The newest first", /Cleared/],
    [`incidents/${fault?.id ?? ""}`, "Evidence", /remap/i],
    ["jobs", "Waste by user", /\d of \d/],
    [`jobs/${struck?.row.number ?? ""}`, "Diagnosis", /Ended by a fault\s*sim-07\s*GPU 3/],
    ["peers", "Groups compared", /H100/],
    ["labs", "sim-39", /Members/],
    ["audit", "Audit log", /join/],
  ];
}

async function violations(page: Page): Promise<string[]> {
  if (await page.evaluate(() => !("axe" in window))) await page.evaluate(axe.source);
  const results = await page.evaluate(() =>
    (window as unknown as { axe: typeof axe }).axe.run({ resultTypes: ["violations"] }),
  );
  return results.violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html ?? ""} ${nodes[0]?.failureSummary ?? ""}`);
}

async function tour(page: Page, demo: Server, check: (route: string) => Promise<void>): Promise<void> {
  for (const [route, name, content] of await everyPage(demo)) {
    await page.goto(`${demo.url}/#/${route}`);
    // Peers are compared only after the demo has run for a while.
    await expect(panel(page, name), route).toContainText(content, { timeout: 120_000 });
    await settled(page);
    await check(route);
  }
}

test("every page is whole, says that it is simulated, and passes axe", async ({ page, demo }) => {
  await tour(page, demo, async (route) => {
    await expect(page.getByRole("banner")).toContainText("Simulated fleet");
    await expect(page.getByRole("alert"), route).toHaveCount(0);
    await expect(page.getByRole("main"), route).not.toContainText(/\bundefined\b|\bNaN\b|\bnull\b|\[object/);
    expect.soft(await violations(page), route).toEqual([]);
  });
});

test("every page fits a phone, and passes axe in the dark", async ({ page, demo }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  await page.emulateMedia({ colorScheme: "dark" });
  await tour(page, demo, async (route) => {
    const tooWide = await page.evaluate(() =>
      [...document.querySelectorAll("html, .panel-body, .table")]
        .filter((box) => box.scrollWidth > box.clientWidth)
        .map((box) => box.className || "page"),
    );
    expect.soft(tooWide, route).toEqual([]);
    expect.soft(await violations(page), route).toEqual([]);
  });
  await page.getByRole("button", { name: "Menu" }).click();
  await page.getByRole("link", { name: "Map" }).click();
  await expect(heading(page)).toHaveText("Map");
  await expect(page.getByRole("navigation")).toBeHidden();
});

test("a job's GPUs are named by their nodes' own numbers", async ({ page, demo }) => {
  const { jobs } = await demo.get<FleetJobList>("jobs?node=sim-22&running=true");
  await open(page, demo, `jobs/${jobs[0]?.number ?? ""}`);
  await expect(panel(page, "GPUs").getByRole("link")).toHaveText(
    Array.from({ length: 16 }, (_, i) => `sim-${21 + (i >> 3)} GPU ${i % 8}`),
  );
});

test("the search list and a dialog pass axe", async ({ page, demo }) => {
  await open(page, demo, "nodes/sim-33");
  await page.getByRole("combobox", { name: "Search" }).fill("sim-0");
  await expect(page.getByRole("listbox")).toBeVisible();
  expect(await violations(page)).toEqual([]);
  await page.getByRole("button", { name: "Silence" }).first().click();
  await expect(page.getByRole("dialog")).toBeVisible();
  expect(await violations(page)).toEqual([]);
});

test("the theme follows the system until it is chosen", async ({ page, demo }) => {
  const [light, dark] = ["rgb(244, 245, 247)", "rgb(16, 18, 23)"];
  const picture = () =>
    page
      .locator(".map canvas")
      .evaluate((canvas: HTMLCanvasElement) => canvas.getContext("2d")?.getImageData(8, 24, 1, 1).data.join());
  await open(page, demo, "map");
  await settled(page);
  await expect(page.locator("body")).toHaveCSS("background-color", light);
  const before = await picture();
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(page.locator("body")).toHaveCSS("background-color", dark);
  await expect.poll(picture).not.toBe(before);
  await page.getByRole("button", { name: "Use the light theme" }).click();
  await page.reload();
  await settled(page);
  await expect(page.locator("body")).toHaveCSS("background-color", light);
});

test("a plot has a line for each GPU, which the legend shows alone, and the pointer reads", async ({ page, demo }) => {
  await open(page, demo, "nodes/sim-23");
  const plot = panel(page, "Temperature");
  await expect(plot.getByRole("button")).toHaveText(
    Array.from({ length: 8 }, (_, gpu) => new RegExp(`^GPU ${gpu} \\d+ °C$`)),
  );
  const hasColour = (rgb: number[]) =>
    plot.locator("canvas").evaluate((canvas: HTMLCanvasElement, wanted) => {
      const pixels =
        canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? new Uint8ClampedArray();
      return pixels.some(
        (_, i) => i % 4 === 0 && wanted.every((channel, j) => Math.abs((pixels[i + j] ?? 0) - channel) < 8),
      );
    }, rgb);
  const [blue, orange] = [
    [0x2f, 0x66, 0xd6],
    [0xd9, 0x6a, 0x00],
  ];
  for (const [gpu, shown, hidden] of [
    [0, blue, orange],
    [1, orange, blue],
  ] as const) {
    await plot.getByRole("button", { name: `GPU ${gpu}` }).click();
    await expect.poll(async () => [await hasColour(shown), await hasColour(hidden)]).toEqual([true, false]);
  }
  await plot.getByRole("img").hover();
  await expect(plot).toContainText(/\d\d:\d\d:\d\d/);
});
