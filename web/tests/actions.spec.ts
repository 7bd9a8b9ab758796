import { createServer } from "node:http";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import type { SilenceList } from "../src/api/incident_types";
import { audited, expect, heading, open, panel, settled, signIn, test } from "./fixtures";
import { PlayedNode } from "./played_node";

test("signing in, out, and being revoked", async ({ page, hub, expectedErrors }) => {
  expectedErrors.push(/status of 40[13]/);
  await PlayedNode.join(hub, "n1");
  await page.goto(`${hub.url}/#/nodes/n1`);
  for (const wrong of ["gpuward_viewer_wrong", hub.joinToken]) {
    await signIn(page, wrong);
    await expect(page.getByRole("alert")).toBeVisible();
    await page.reload();
  }
  await signIn(page, hub.token);
  await expect(heading(page)).toHaveText("n1");
  await page.reload();
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(heading(page)).toHaveText("Sign in");
  expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain(hub.token);

  await signIn(page, hub.viewerToken);
  await expect(heading(page)).toHaveText("n1");
  hub.run("token", "revoke", "viewer");
  await expect(page.getByRole("alert")).toHaveText("The hub no longer accepts your token.");
});

test("a viewer can press nothing", async ({ page, hub }) => {
  await (await PlayedNode.join(hub, "n1")).fail();
  await (await PlayedNode.join(hub, "n2")).fail();
  await hub.request("silences", { node: "n2", seconds: 600, reason: "known" });
  const actions = page.getByRole("button", { name: /^(Drain|Test|Resume|Silence|End silence)$/ });
  for (const [route, sign] of [
    ["", "fell off"],
    ["nodes/n1", "Only operators can act"],
    ["audit", "known"],
  ] as const) {
    await open(page, hub, route, hub.viewerToken);
    await expect(page.getByRole("main")).toContainText(sign);
    await expect(actions).not.toHaveCount(0);
    for (const action of await actions.all()) await expect(action).toBeDisabled();
    await actions.first().press("Enter");
    await expect(page.getByRole("dialog")).toHaveCount(0);
  }
  await expect(panel(page, "Audit log")).toContainText("Only operators can read");
});

test("each order can be cancelled, and once confirmed reaches the node and is audited", async ({ page, hub }) => {
  const node = await PlayedNode.join(hub, "n1");
  await open(page, hub, "nodes/n1");
  const dialog = page.getByRole("dialog");
  for (const [name, level, end] of [
    ["Drain", null, "done"],
    ["Test", 3, "failed"],
    ["Resume", null, "unchanged"],
  ] as const) {
    const kind = name.toLowerCase();
    const button = page.getByRole("button", { name, exact: true });
    const before = await audited(hub);
    await button.click();
    await dialog.getByLabel("Reason").fill("by mistake");
    await dialog.getByRole("button", { name: "Cancel" }).click();
    await expect(button).toBeFocused();

    await button.click();
    await expect(dialog).toHaveAccessibleName(`${name} n1?`);
    await expect(dialog).toHaveAccessibleDescription(/^The node will /);
    if (level) await dialog.getByLabel("Level").selectOption(String(level));
    if (kind === "drain") await dialog.getByRole("button", { name: "Drain node" }).click(); // with no reason
    await dialog.getByLabel("Reason").fill(`time to ${kind}`);
    await dialog.getByRole("button", { name: `${name} node` }).click();
    await expect(dialog.getByRole("status")).toContainText("Waiting");

    const orders = await node.report();
    expect(orders).toMatchObject([{ kind, reason: `time to ${kind}`, by: "operator", ...(level && { level }) }]);
    await node.report({ order: { id: orders[0]?.id, end, detail: `word of the ${kind}` } });
    await expect(dialog.getByRole("status")).toHaveText(new RegExp(`${end}word of the ${kind}`, "i"));
    await dialog.getByRole("button", { name: "Close" }).click();
    await expect(panel(page, "Orders")).toContainText(`word of the ${kind}`);
    expect((await audited(hub)).slice(before.length)).toContainEqual(
      expect.stringMatching(`^operator \\| ${kind} \\| n1 \\| .*time to ${kind}`),
    );
  }
  await page.getByRole("link", { name: "Audit" }).click();
  await expect(panel(page, "Audit log")).toContainText(/time to resume.*time to test.*time to drain/);
  await expect(panel(page, "Audit log")).not.toContainText("by mistake");
});

test("what the node does not allow is disabled, with the reason", async ({ page, hub }) => {
  await PlayedNode.join(hub, "n1", { allows: ["drain"] });
  await open(page, hub, "nodes/n1");
  await expect(page.getByText("does not allow the hub to test or resume it")).toBeVisible();
  await expect(page.getByRole("button", { name: "Test" })).toBeDisabled();
  await page.getByRole("button", { name: "Drain" }).click();
  await hub.request("nodes/n1/orders", { kind: "drain", reason: "someone was quicker" });
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("already waiting");
  await expect(page.getByRole("button", { name: "Drain node" })).toBeDisabled();
});

test("a drain by hand is shown, and Resume is offered unless it is another's", async ({ page, hub }) => {
  const node = await PlayedNode.join(hub, "n1", { drain: { by: "person", reason: "<b>new cables</b>" } });
  const main = page.getByRole("main");
  const resume = page.getByRole("button", { name: "Resume" });
  await open(page, hub, "nodes");
  await expect(page.getByRole("row", { name: /n1/ })).toContainText(/Drained.*by a person: <b>new cables<\/b>/);
  await page.getByRole("link", { name: "n1" }).click();
  await expect(resume).toHaveClass("primary");
  await expect(main).toContainText("Drained by a person: <b>new cables</b>");
  await expect(main).not.toContainText("In service");

  node.profile.drain = { by: "another", reason: "bad fan" };
  await node.report();
  await expect(main).toContainText("Taken out by someone else: bad fan");
  await expect(resume).toBeDisabled();

  delete node.profile.drain;
  await node.report();
  await expect(main).toContainText("In service");
  await expect(resume).not.toHaveClass("primary");
});

test("a silence is cancelled, made, and ended", async ({ page, hub }) => {
  await (await PlayedNode.join(hub, "n1")).fail();
  await open(page, hub, "");
  const attention = panel(page, "Needs attention");
  const dialog = page.getByRole("dialog");
  await attention.getByRole("button", { name: "Silence" }).click();
  await page.keyboard.press("Escape");
  await expect(dialog).toHaveCount(0);

  await attention.getByRole("button", { name: "Silence" }).click();
  await dialog.getByLabel("Duration").selectOption("4 h");
  await dialog.getByLabel("Reason").fill("vendor is coming");
  await dialog.getByRole("button", { name: "Silence" }).click();
  await expect(attention).toContainText(/1 silenced.*Nothing needs attention/);
  await expect(dialog).toContainText("Silenced until");
  const { silences } = await hub.get<SilenceList>("silences");
  expect(silences.map(({ until }) => Math.round((until - Date.now() / 1000) / 3600))).toEqual([4]);
  await dialog.getByRole("button", { name: "Close" }).click();
  await expect(page.getByRole("main")).toBeFocused();

  await page.getByRole("link", { name: "Audit" }).click();
  await page.getByRole("button", { name: "End silence" }).click();
  await dialog.getByRole("button", { name: "End silence" }).click();
  await dialog.getByRole("button", { name: "Close" }).click();
  await expect(panel(page, "Silences")).toContainText("Nothing is silenced");
  expect(await audited(hub)).toEqual([
    expect.stringMatching(/^operator \| silence .*vendor is coming/),
    expect.stringMatching(/^operator \| .*silence/),
  ]);
});

// The demo is the hard case: it asks for no token, and whoever reaches it is an operator.
test("a page of another origin can neither act, read, nor frame the hub", async ({ browser, demo }) => {
  const other = createServer((_, response) =>
    response.setHeader("Content-Type", "text/html").end("<!doctype html><p>Another site"),
  );
  await once(other.listen(0, "127.0.0.1"), "listening");
  const page = await browser.newPage();
  const silences = `${demo.url}/api/v1/silences`;
  const send = (reason: string, options: RequestInit) =>
    page.evaluate(
      ([url, init]) =>
        fetch(url, init).then(
          ({ status }) => status,
          () => "refused",
        ),
      [
        silences,
        { method: "POST", body: JSON.stringify({ node: "sim-39", seconds: 60, reason }), ...options },
      ] as const,
    );
  const asJson = { headers: { "Content-Type": "application/json" } };
  try {
    await page.goto(`http://127.0.0.1:${(other.address() as AddressInfo).port}/`);
    expect(await send("forged", asJson)).toBe("refused");
    expect(await send("forged", { method: "GET", body: null })).toBe("refused");
    await send("forged", { mode: "no-cors" });

    await page.setContent(`<iframe src="${demo.url}/"></iframe>
      <form method="post" enctype="text/plain" action="${silences}">
        <input name='{"node":"sim-39","seconds":60,"reason":"forged' value='"}'><button>Send</button>
      </form>`);
    expect(page.frames()[1]?.url()).toMatch(/^chrome-error:/);
    const [answer] = await Promise.all([page.waitForResponse(silences), page.getByRole("button").click()]);
    expect(answer.ok()).toBe(false);
    await page.waitForURL(silences);

    await page.goto(demo.url);
    await settled(page);
    expect(await send("genuine", asJson)).toBe(200);
    expect((await audited(demo)).filter((entry) => entry.includes("sim-39"))).toEqual([
      expect.stringContaining("genuine"),
    ]);
  } finally {
    await page.close();
    other.close();
  }
});
