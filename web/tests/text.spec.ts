import { readFileSync } from "node:fs";
import type { IncidentList } from "../src/api/incident_types";
import type { FleetJobList } from "../src/api/job_types";
import type { Ticket } from "../src/api/node_types";
import { expect, heading, open, panel, settled, test } from "./fixtures";
import { now, PlayedNode } from "./played_node";

const markup = (name: string) => `"'><img src=x class=injected onerror=alert(1)><b class=injected>${name}</b>`;

test("what nodes and users write stays text, and does not widen the page", async ({ page, hub, expectedErrors }) => {
  expectedErrors.push(/status of 40[04]/);
  const node = await PlayedNode.join(hub, "n1", {
    driver: markup("driver"),
    cluster: markup("cluster"),
    unchecked: [{ what: markup("what"), why: "w".repeat(200) }],
  });
  Object.assign(node.gpu, { name: markup("model"), serial: markup("serial") });
  node.profile.lab = [{ name: markup("group"), pi: markup("pi"), members: [markup("member")], gpus: [node.gpu.uuid] }];
  node.pulses[0] = { job: markup("id"), user: markup("user") };
  await node.fail({
    summary: markup("summary"),
    fix: markup("fix"),
    evidence: [{ source: markup("source"), text: markup("log line") }],
  });
  await node.report(
    node.job(
      { ref: { kind: "slurm", id: "7" }, name: markup("job"), user: markup("user"), account: markup("account") },
      0.5,
    ),
    { step: { at: now() + 1, phase: "draining", cause: markup("cause") } },
  );
  await hub.request("nodes/n1/orders", { kind: "drain", reason: markup("reason") });
  const incident = (await hub.get<IncidentList>("incidents")).incidents[0]?.id ?? 0;
  const job = (await hub.get<FleetJobList>("jobs")).jobs[0]?.number ?? 0;

  const pages: Record<string, string[]> = {
    "": ["summary", "cause", "user"],
    nodes: ["summary"],
    "nodes/n1": ["driver", "cluster", "what", "id", "user", "log line", "source", "cause", "reason", "serial"],
    [`gpus/${node.gpu.uuid}`]: ["model", "serial", "log line"],
    [`gpus/${node.gpu.uuid}?show=ticket`]: ["serial", "log line"],
    [`incidents/${incident}`]: ["summary", "log line"],
    jobs: ["job", "user", "account"],
    [`jobs/${job}`]: ["job", "user"],
    labs: ["group", "pi", "member"],
    audit: ["reason"],
    [`nodes/${encodeURIComponent(markup("node"))}`]: ["node"],
    [`jobs?user=${encodeURIComponent(markup("filter"))}`]: ["filter"],
  };
  await page.setViewportSize({ width: 360, height: 740 });
  await open(page, hub, "");
  for (const [route, names] of Object.entries(pages)) {
    await page.goto(`${hub.url}/#/${route}`);
    for (const name of names) await expect(page.getByRole("main"), route).toContainText(markup(name));
    await expect(page.locator(".injected")).toHaveCount(0);
    expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), route).toBe(360);
  }
  await page.getByRole("combobox", { name: "Search" }).fill(markup("serial"));
  await expect(page.getByRole("listbox")).toContainText(markup("serial"));
  await expect(page.locator(".injected")).toHaveCount(0);
});

test("the hardware ticket is reached from the fault, copied and downloaded", async ({ page, hub }) => {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"], { origin: hub.url });
  const node = await PlayedNode.join(hub, "n1");
  await node.fail({
    id: "row-remap-failed",
    action: "service-hardware",
    evidence: [{ source: "dmesg", text: "Xid 64: row remapper failed" }],
  });
  await open(page, hub, "");
  await page.getByRole("link", { name: "Ticket" }).click();
  await expect(heading(page)).toHaveText("n1 GPU 0");
  await settled(page);
  const ticket = panel(page, "Hardware ticket");
  const { subject } = await hub.get<Ticket>(`gpus/${node.gpu.uuid}/ticket`);
  const expectWhole = (text: string) => {
    for (const part of [`Subject: ${subject}`, node.gpu.serial, "Xid 64: row remapper failed"])
      expect(text).toContain(part);
  };
  expectWhole(await ticket.innerText());

  await ticket.getByRole("button", { name: "Copy" }).click();
  await expect(ticket.getByRole("status")).toHaveText("Copied.");
  expectWhole(await page.evaluate(() => navigator.clipboard.readText()));

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    ticket.getByRole("button", { name: "Download" }).click(),
  ]);
  expect(download.suggestedFilename()).toBe(`ticket-${node.gpu.uuid}.txt`);
  expectWhole(readFileSync(await download.path(), "utf8"));
});
