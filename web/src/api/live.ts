import { Cell } from "../cell";
import { now } from "../clock";
import { withQuery } from "../route";
import { request } from "./client";
import type { Cursor } from "./fleet_types";

/** A large fleet changes all the time; this bounds how often the page asks. */
const REST_MS = 100;
const RETRY_MS = 2000;

/** Grows whenever what the hub stores may have changed. */
export const revision = new Cell(0);
export const lostAt = new Cell<number | null>(null);
export const isVisible = new Cell(!document.hidden);
document.addEventListener("visibilitychange", () => isVisible.set(!document.hidden));

export function announceChange(): void {
  revision.set(revision.value + 1);
}

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

async function poll(signal: AbortSignal): Promise<void> {
  const isStopped = () => signal.aborted;
  let cursor = "";
  while (!isStopped()) {
    try {
      const answer = await request<Cursor>(withQuery("changes", { after: cursor }), { signal });
      lostAt.set(null);
      if (answer.cursor !== cursor) announceChange();
      cursor = answer.cursor;
      await sleep(REST_MS);
    } catch {
      if (isStopped()) return;
      // One dropped connection is no loss: the next request, with no cursor, is answered at once.
      if (cursor === "") {
        lostAt.set(lostAt.value ?? now());
        await sleep(RETRY_MS);
      }
      cursor = "";
    }
  }
}

/** Follows the hub's changes whenever the page can be seen. Returns the function that stops it. */
export function followChanges(): () => void {
  let stopper = new AbortController();
  const restart = () => {
    stopper.abort();
    stopper = new AbortController();
    if (isVisible.value) void poll(stopper.signal);
  };
  restart();
  const stopListening = isVisible.listen(restart);
  return () => {
    stopListening();
    stopper.abort();
  };
}
