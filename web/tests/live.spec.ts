import { expect, heading, open, panel, settled, test } from "./fixtures";
import { now, PlayedNode } from "./played_node";

test("an empty hub says how to join, until a node does", async ({ page, hub }) => {
  await open(page, hub, "");
  await expect(panel(page, "No node has joined yet")).toContainText(`hubs = ["${hub.url}"]`);
  await PlayedNode.join(hub, "n1");
  await expect(page.getByRole("application", { name: "Health of 4 GPUs in 1 node" })).toBeVisible();
  await expect(page.getByText("Simulated")).toHaveCount(0);
});

test("a fault comes and goes by the long poll alone", async ({ page, hub }) => {
  // The page's slow timers never fire, so what it shows cannot have come from one.
  await page.addInitScript(() => {
    const later = window.setTimeout.bind(window);
    Object.assign(window, { setTimeout: (run: () => void, ms = 0) => (ms > 2000 ? 0 : later(run, ms)) });
  });
  const node = await PlayedNode.join(hub, "n1");
  await open(page, hub, "");
  const attention = panel(page, "Needs attention");
  await expect(attention).toContainText("Nothing needs attention");
  await node.fail();
  await expect(attention).toContainText(/Critical.*n1.*GPU 0 fell off the PCIe bus.*Next/);
  await expect(page.getByRole("group", { name: "GPUs" })).toContainText(/3 healthy.*1 critical/);
  await node.recover();
  await expect(attention).toContainText("Nothing needs attention");
});

test("a node with many incidents takes one place in the list", async ({ page, hub }) => {
  const finding = (id: string, severity: string) => ({ id, severity, summary: `about ${id}` });
  const incidents = [finding("gpu-off-bus", "critical"), finding("pcie-errors", "warning")].map((each, id) => ({
    id,
    opened_at: now(),
    finding: each,
  }));
  await PlayedNode.join(hub, "n1", { verdict: "drain", incidents });
  await open(page, hub, "");
  const items = panel(page, "Needs attention").getByRole("listitem");
  await expect(items).toHaveCount(1);
  await expect(items.getByRole("link", { name: /^about/ })).toHaveText(["about gpu-off-bus"]);
  await items.getByText("1 more incident on this node").click();
  await items.getByRole("link", { name: "about pcie-errors" }).click();
  await expect(panel(page, "What happened")).toContainText("about pcie-errors");
});

test("incidents that do not fit are named below those that do", async ({ page, hub }) => {
  // Faults of one kind would become one incident.
  for (let i = 10; i < 20; ++i) await (await PlayedNode.join(hub, `n${i}`)).fail({ id: `site-${i}`, code: null });
  await open(page, hub, "");
  const attention = panel(page, "Needs attention");
  const more = attention.getByText(/\d more:/).locator("..");
  await expect(more).toBeInViewport({ ratio: 1 });
  const names = await attention.locator(".attention-head b").allTextContents();
  const hidden = (await more.textContent())?.match(/n\d+/g) ?? [];
  expect(hidden).toEqual(names.slice(-hidden.length));
  const link = (name?: string) => attention.getByRole("link", { name, exact: true });
  await expect(link(names.at(-hidden.length - 1))).toBeInViewport();
  // A locator's own click would scroll the list first.
  const box = await more.boundingBox();
  await page.mouse.click((box?.x ?? 0) + 20, (box?.y ?? 0) + 15);
  await expect(link(hidden[1])).toBeInViewport();
  await link(names.at(-1)).scrollIntoViewIfNeeded();
  await expect(more).toHaveCount(0);
});

test("an update keeps the focus, the scroll, and a dialog with what was typed", async ({ page, hub }) => {
  const node = await PlayedNode.join(hub, "n1");
  await page.setViewportSize({ width: 1200, height: 500 });
  await open(page, hub, "nodes/n1");
  await page.getByRole("button", { name: "Test" }).click();
  await page.getByLabel("Level").selectOption("3");
  await page.getByLabel("Reason").fill("half typ");
  await expect(panel(page, "Power")).toBeVisible();
  await page.evaluate(() => scrollTo(0, 200));
  node.pulses[0] = { readings: { power_w: 123 } };
  await node.report();
  await expect(panel(page, "GPUs")).toContainText("123 W");
  expect(await page.evaluate(() => scrollY)).toBe(200);
  await node.fail();
  await expect(panel(page, "Open incidents")).toBeVisible();
  await expect(page.getByLabel("Reason")).toBeFocused();
  await expect(page.getByLabel("Reason")).toHaveValue("half typ");
  await expect(page.getByLabel("Level")).toHaveValue("3");
});

test("a row keeps the focus as it moves up and down its list", async ({ page, hub }) => {
  for (const name of ["n1", "n2", "n3"]) await PlayedNode.join(hub, name);
  const node = await PlayedNode.join(hub, "n4");
  await open(page, hub, "nodes");
  const names = page.locator('td[data-name="Node"]');
  await page.getByRole("link", { name: "n4" }).focus();
  await node.fail();
  await expect(names).toHaveText(["n4", "n1", "n2", "n3"]);
  await node.recover();
  await expect(names).toHaveText(["n1", "n2", "n3", "n4"]);
  await expect(page.getByRole("link", { name: "n4" })).toBeFocused();
});

test("a lost hub is shown plainly, and found again", async ({ page, hub }) => {
  const node = await PlayedNode.join(hub, "n1");
  await open(page, hub, "");
  await settled(page);
  await hub.stop();
  await expect(page.getByRole("banner").getByRole("alert")).toContainText("The connection to the hub is lost");
  await expect(page.getByRole("group", { name: "Nodes" })).toBeVisible();
  await hub.start();
  await node.fail();
  await expect(panel(page, "Needs attention")).toContainText("fell off");
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("the hub's own problem is shown on every page", async ({ page, hub }) => {
  const overview = await hub.get<object>("overview");
  await page.route("**/api/v1/overview", (route) =>
    route.fulfill({ json: { ...overview, problem: "the database is away" } }),
  );
  await open(page, hub, "peers");
  await expect(page.getByRole("alert")).toContainText("may be behind: the database is away");
});

test("a hidden page asks nothing, and catches up when it is shown", async ({ context, hub }) => {
  const page = await context.newPage(); // in a context of its own, since it changes the clock
  const hide = (hidden: boolean) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, hidden);
  const node = await PlayedNode.join(hub, "n1");
  await page.clock.install();
  await open(page, hub, "incidents");
  await expect(heading(page)).toHaveText("Incidents");
  await settled(page);
  await hide(true);
  const countRequests = () =>
    page.evaluate(() => {
      const ask = window.fetch.bind(window);
      document.body.dataset.requests = "0";
      window.fetch = (...args) => {
        document.body.dataset.requests = "some";
        return ask(...args);
      };
    });
  await countRequests();
  await node.fail();
  await page.clock.runFor(120_000);
  await expect(page.locator("body")).toHaveAttribute("data-requests", "0");
  await hide(false);
  await expect(page.getByRole("main")).toContainText("fell off");
});

test("what is absent is not shown as zero", async ({ page, hub }) => {
  const node = await PlayedNode.join(hub, "n1");
  node.pulses = [{ readings: { utilization: 0, power_w: 70 } }, {}, {}, {}];
  await node.report();
  await open(page, hub, "nodes/n1");
  const use = panel(page, "GPUs").locator('td[data-name="Utilisation"]');
  await expect(use).toHaveText(["0%", "–", "–", "–"]);
  await page.goto(`${hub.url}/#/map?measure=utilization`);
  const map = page.getByRole("application");
  await map.press("Home");
  await expect(map.getByRole("status")).toHaveText("n1 GPU 0 Healthy, use 0%");
  await map.press("ArrowRight");
  await expect(map.getByRole("status")).toHaveText("n1 GPU 1 Healthy, no reading");
});

test.describe(() => {
  test.use({ hubSettings: 'silent_after = "2s"' });

  test("a silent node is unknown, has no readings, and takes no orders", async ({ page, hub }) => {
    await PlayedNode.join(hub, "n1", { interval_s: 1 });
    await open(page, hub, "");
    await expect(page.getByRole("group", { name: "GPUs" })).toContainText("4 unknown");
    for (const name of ["Utilisation", "Held but idle"])
      await expect(page.getByRole("group", { name })).toContainText("–");
    await page.goto(`${hub.url}/#/nodes/n1`);
    await expect(page.getByText("This node is silent")).toBeVisible();
    await expect(page.getByRole("button", { name: "Drain" })).toBeDisabled();
  });
});
