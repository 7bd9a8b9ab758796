import type { Locator, Page } from "@playwright/test";
import { expect, heading, open, panel, settled, test } from "./fixtures";
import { PlayedNode } from "./played_node";

async function tabTo(page: Page, target: Locator): Promise<void> {
  await expect(target).toBeVisible();
  for (
    let presses = 0;
    presses < 60 && !(await target.evaluate((element) => element === document.activeElement));
    ++presses
  )
    await page.keyboard.press("Tab");
  await expect(target).toBeFocused();
  await expect(target).toHaveCSS("outline-style", "solid");
}

test("search finds a node, a GPU by its serial, a job and a user", async ({ page, hub }) => {
  await PlayedNode.join(hub, "rack1");
  const node = await PlayedNode.join(hub, "rack2");
  await node.report(node.job({ ref: { kind: "slurm", id: "90210" }, user: "grace" }, 0.25));
  await open(page, hub, "");
  await settled(page);
  const box = page.getByRole("combobox", { name: "Search" });
  await page.keyboard.press("/");
  await page.keyboard.type("rack");
  await expect(box).toHaveValue("rack");
  await expect(box).toHaveAttribute("aria-expanded", "true");
  await page.keyboard.press("ArrowDown");
  await expect(page.getByRole("option", { selected: true })).toContainText("rack2");
  await expect(box).toHaveAttribute(
    "aria-activedescendant",
    (await page.getByRole("option", { selected: true }).getAttribute("id")) ?? "",
  );
  await page.keyboard.press("Enter");
  await expect(heading(page)).toHaveText("rack2");

  await box.fill(node.gpu.serial);
  await box.press("Enter");
  await expect(heading(page)).toHaveText("rack2 GPU 0");
  await box.fill("90210");
  await page.getByRole("option").filter({ hasText: /Job$/ }).click();
  await expect(heading(page)).toHaveText("Job 90210");
  await box.fill("grace");
  await page.getByRole("option").filter({ hasText: /User$/ }).click();
  await expect(page).toHaveURL(/#\/jobs\?user=grace$/);
  await box.fill("no such thing");
  await expect(page.getByRole("search")).toContainText("Nothing matches");
  await box.press("Escape");
  await expect(box).toHaveValue("");
});

test("a link carries the filters", async ({ page, hub }) => {
  const reopened = async (route: RegExp) => {
    await expect(page).toHaveURL(route);
    await page.reload();
    return page;
  };
  const first = await PlayedNode.join(hub, "a1");
  await (await PlayedNode.join(hub, "b1")).fail();
  await first.report(
    first.job({ ref: { kind: "slurm", id: "1" }, user: "ada", partition: "short" }, 0.25),
    first.job({ ref: { kind: "slurm", id: "2" }, user: "ben" }, 0.5),
  );

  await open(page, hub, "map");
  await page.getByRole("radio", { name: "Power" }).check();
  await page.getByLabel("Filter by name").fill("B");
  await expect((await reopened(/measure=power&q=B$/)).getByRole("application")).toHaveAccessibleName(
    "Power of 4 GPUs in 1 node",
  );

  await page.getByRole("link", { name: "Nodes" }).click();
  await page.getByRole("radio", { name: "Critical" }).check();
  await expect((await reopened(/verdict=drain$/)).locator('td[data-name="Node"]')).toHaveText(["b1"]);

  await page.getByRole("link", { name: "Jobs" }).click();
  await expect(panel(page, "Waste by user").getByRole("listitem")).toHaveText(["ben0.5 of 150%", "ada0.25 of 125%"]);
  await panel(page, "Waste by user").getByRole("link", { name: "ada" }).click();
  await page.getByLabel("Group by").selectOption("Partition");
  await expect(panel(await reopened(/user=ada&by=partition$/), "Waste by partition").getByRole("listitem")).toHaveText([
    /^short/,
  ]);
});

test("a link to nothing says so", async ({ page, hub, expectedErrors }) => {
  expectedErrors.push(/status of 40[04]/);
  for (const route of ["nodes/gone", "jobs/12", "incidents/%ff", "gpus/GPU-0"]) {
    await open(page, hub, route);
    await expect(page.getByRole("main").getByRole("alert"), route).toBeVisible();
  }
  await page.goto(`${hub.url}/#/constructor/x`);
  await expect(heading(page)).toHaveText("No such page");
});

test("the keyboard alone leads from the map to a drain", async ({ page, hub }) => {
  await PlayedNode.join(hub, "n1");
  await PlayedNode.join(hub, "n2");
  const node = await PlayedNode.join(hub, "n3");
  await node.fail();
  await open(page, hub, "");
  await settled(page);
  const { keyboard } = page;
  await keyboard.press("Tab");
  await expect(page.getByRole("link", { name: "Skip to the content" })).toBeInViewport();
  await keyboard.press("Enter");
  await expect(page.getByRole("main")).toBeFocused();

  const map = page.getByRole("application");
  await tabTo(page, map);
  for (const [key, told] of [
    ["ArrowRight", "n1 GPU 1"],
    ["ArrowDown", "n3 GPU 1"],
    ["ArrowUp", "n1 GPU 1"],
    ["End", "n3 GPU 3"],
    ["Home", "n1 GPU 0"],
    ["n", "n3 GPU 0 Critical"],
  ] as const) {
    await keyboard.press(key);
    await expect(map.getByRole("status")).toContainText(told);
  }
  await keyboard.press("Enter");
  await expect(heading(page)).toHaveText("n3");
  await expect(page.getByRole("main")).toBeFocused();
  await expect(page).toHaveTitle("n3 · gpuward");

  await tabTo(page, page.getByRole("button", { name: "Drain" }).first());
  await keyboard.press("Enter");
  await expect(page.getByLabel("Reason")).toBeFocused();
  await keyboard.type("rack 3/4");
  await keyboard.press("Enter");
  await expect(page.getByRole("button", { name: "Close" })).toBeFocused();
  expect(await node.report()).toMatchObject([{ kind: "drain", reason: "rack 3/4" }]);
});
