import { test as base, type BrowserContext, expect, type Locator, type Page } from "@playwright/test";
import type { AuditList } from "../src/api/incident_types";
import { Hub, Server } from "./hub";

export { expect };

interface Fixtures {
  hubSettings: string;
  hub: Hub;
  /** The console's errors that a test brings about. Any other fails it. */
  expectedErrors: RegExp[];
}

export const test = base.extend<Fixtures, { demo: Server; sharedContext: BrowserContext }>({
  // A tab opens in a third of a window's time. The blank one keeps the window open.
  sharedContext: [
    async ({ browser }, use, { project }) => {
      const context = await browser.newContext({ viewport: project.use.viewport });
      context.setDefaultTimeout(project.use.actionTimeout ?? 0);
      await context.newPage();
      await use(context);
      await context.close();
    },
    { scope: "worker" },
  ],

  page: async ({ sharedContext }, use) => {
    const page = await sharedContext.newPage();
    await use(page);
    if (page.url().startsWith("http")) await page.evaluate(() => localStorage.clear());
    await page.close();
  },

  hubSettings: ['silent_after = "1h"', { option: true }],

  hub: async ({ hubSettings }, use) => {
    const hub = new Hub(hubSettings);
    await hub.start();
    await use(hub);
    await hub.remove();
  },

  demo: [
    async ({}, use) => {
      const demo = new Server();
      await demo.launch(["demo", "--listen", "127.0.0.1:0"], /Open (\S+)\s/);
      await use(demo);
      await demo.stop();
    },
    { scope: "worker" },
  ],

  expectedErrors: [
    async ({ page }, use) => {
      const expected: RegExp[] = [];
      const problems: string[] = [];
      page.on("console", (message) => {
        if (message.type() === "error") problems.push(`${message.text()} ${message.location().url}`);
      });
      page.on("pageerror", (error) => problems.push(String(error)));
      page.on("request", (request) => {
        if (!request.isNavigationRequest() && new URL(request.url()).origin !== new URL(request.frame().url()).origin)
          problems.push(`a request elsewhere: ${request.url()}`);
      });
      await use(expected);
      // The page outlives its hub.
      const isExpected = (text: string) =>
        [...expected, /net::ERR_(CONNECTION_|EMPTY_RESPONSE).*\/api\/v1\//].some((pattern) => pattern.test(text));
      expect(problems.filter((text) => !isExpected(text))).toEqual([]);
    },
    { auto: true },
  ],
});

export async function signIn(page: Page, token: string): Promise<void> {
  await page.getByLabel("Token").fill(token);
  await page.getByRole("button", { name: "Sign in" }).click();
}

/** Opens a route, as one who has signed in before. */
export async function open(page: Page, hub: Server, route: string, token = hub.token): Promise<void> {
  await page.addInitScript((kept) => localStorage.setItem("gpuward.token", kept), token);
  await page.goto(`${hub.url}/#/${route}`);
}

export const panel = (page: Page, name: string): Locator => page.getByRole("region", { name, exact: true });

export const heading = (page: Page): Locator => page.getByRole("heading", { level: 1 });

export async function settled(page: Page): Promise<void> {
  await expect(heading(page)).toBeVisible();
  await expect(page.locator('[aria-busy="true"]')).toHaveCount(0);
}

/** What people have done through the API, oldest first. */
export async function audited(hub: Server): Promise<string[]> {
  const { entries } = await hub.get<AuditList>("audit?limit=1000");
  return entries
    .filter(({ what }) => !/^(join|token)/.test(what))
    .map(({ who, what, subject, detail }) => [who, what, subject, detail].join(" | "))
    .reverse();
}
