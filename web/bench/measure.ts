// Times the page in a real Chromium. Once: `npm ci` in web/. Then, from anywhere:
//
//   npm --prefix web run -s measure -- URL TOKEN draw [TIMES]
//     Opens the overview TIMES times (5), each with an empty cache. Prints a line for each, with the milliseconds from
//     the start of navigation until the frame that has the overview and its map: {"drawn_ms":412,"map":"Health of ..."}
//
//   npm --prefix web run -s measure -- URL TOKEN watch NODE...
//     Opens the overview and prints {"ready":true} once it is drawn. Then, as each node first appears in the list of what
//     needs attention, prints the time of that frame in seconds since 1970: {"node":"gpu07","visible_at":1767000000.123}
//     It ends when all have appeared, and fails if none does for two minutes.
//
// TOKEN may be "" for a hub that needs none. The hub's certificate is not checked.
import { type Browser, chromium, type Page } from "@playwright/test";
import { launchOptions } from "../tests/chromium";

const PATIENCE_MS = 120_000;

interface Probes {
  drawnAt: Promise<number>;
  tell: (node: string, at: number) => void;
}

const print = (line: object) => console.log(JSON.stringify(line));

/** Runs in the page, before its own script. */
function awaitDrawing(token: string): void {
  if (token) localStorage.setItem("gpuward.token", token);
  (window as unknown as Probes).drawnAt = new Promise((resolve) => {
    const look = () => {
      // A timer that is set in a frame's callback runs once that frame has been painted.
      if (document.querySelector('.map[aria-busy="false"]')) setTimeout(() => resolve(performance.now()));
      else requestAnimationFrame(look);
    };
    look();
  });
}

/** Runs in the page. */
function awaitNodes(nodes: string[]): void {
  const awaited = new Set(nodes);
  const look = () => {
    for (const { textContent: node } of document.querySelectorAll(".attention-head b")) {
      if (!awaited.delete(node)) continue;
      requestAnimationFrame(() => setTimeout(() => (window as unknown as Probes).tell(node, Date.now() / 1000)));
    }
  };
  new MutationObserver(look).observe(document.body, { childList: true, subtree: true });
  look();
}

async function open(browser: Browser, url: string, token: string): Promise<{ page: Page; drawnMs: number }> {
  const page = await browser.newPage({ ignoreHTTPSErrors: true, viewport: { width: 1440, height: 1200 } });
  await page.addInitScript(awaitDrawing, token);
  await page.waitForTimeout(1500); // a new window keeps Chromium itself busy for a while
  await page.goto(url, { waitUntil: "commit" });
  const timer = setTimeout(() => void page.close({ reason: "no map was drawn: is the token right?" }), PATIENCE_MS);
  const drawnMs = await page.evaluate(() => (window as unknown as Probes).drawnAt);
  clearTimeout(timer);
  return { page, drawnMs };
}

async function draw(browser: Browser, url: string, token: string, times: number): Promise<void> {
  for (let i = 0; i < times; ++i) {
    const { page, drawnMs } = await open(browser, url, token);
    print({ drawn_ms: Math.round(drawnMs), map: await page.locator(".map").getAttribute("aria-label") });
    await page.close();
  }
}

async function watch(browser: Browser, url: string, token: string, nodes: string[]): Promise<void> {
  const { page } = await open(browser, url, token);
  const awaited = new Set(nodes);
  await new Promise<void>((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`never appeared: ${[...awaited].join(" ")}`)), PATIENCE_MS);
    const tell = (node: string, at: number) => {
      print({ node, visible_at: at });
      timer.refresh();
      awaited.delete(node);
      if (awaited.size > 0) return;
      clearTimeout(timer);
      resolve();
    };
    page
      .exposeFunction("tell", tell)
      .then(() => page.evaluate(awaitNodes, nodes))
      .then(() => print({ ready: true }), reject);
  });
}

const [url = "", token = "", mode, ...rest] = process.argv.slice(2);
if (mode !== "draw" && (mode !== "watch" || rest.length === 0)) {
  console.error("usage: measure URL TOKEN draw [TIMES] | measure URL TOKEN watch NODE...");
  process.exit(2);
}
const browser = await chromium.launch(launchOptions);
try {
  await (mode === "draw" ? draw(browser, url, token, Number(rest[0] ?? 5)) : watch(browser, url, token, rest));
} finally {
  await browser.close();
}
