import { useLayoutEffect, useState } from "preact/hooks";
import { type ApiError, asApiError, requestText } from "./client";
import { isVisible, revision } from "./live";

/** After an error, `data` is still the last answer to the same question. */
export interface Answer<T> {
  data?: T;
  error?: ApiError;
}

/** In milliseconds after an answer: when to ask again if something has changed, and when in any case. */
interface Pace {
  onChange: number;
  always: number;
  /** Large answers are asked for less often, to stay within this. */
  bytesPerSecond?: number;
}

export const LIVE: Pace = { onChange: 150, always: 4000, bytesPerSecond: 300_000 };
export const READINGS: Pace = { onChange: 5000, always: 5000 };
export const HISTORY: Pace = { onChange: 1000, always: 30_000 };
export const COSTLY: Pace = { onChange: 10_000, always: 30_000 };

const LONGEST_EXTRA_REST_MS = 400;

/** One request at a time, so that a burst of changes costs one more. Returns the function that stops it. */
function follow<T>(path: string, pace: Pace, show: (answer: Answer<T>) => void): () => void {
  const stopper = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  let last: { text: string; data: T } | undefined;
  let askedAtRevision = 0;
  let restsFrom: number | null = null; // nothing while a request is out

  const schedule = () => {
    clearTimeout(timer);
    if (restsFrom === null || !isVisible.value || stopper.signal.aborted) return;
    const affordable = (1000 * (last?.text.length ?? 0)) / (pace.bytesPerSecond ?? Infinity);
    const rest = Math.max(revision.value === askedAtRevision ? pace.always : pace.onChange, affordable);
    timer = setTimeout(() => void ask(), restsFrom + rest - performance.now());
  };
  const ask = async () => {
    const startedAt = performance.now();
    restsFrom = null;
    askedAtRevision = revision.value;
    let error: ApiError | undefined;
    try {
      const text = await requestText(path, { signal: stopper.signal });
      if (text !== last?.text) last = { text, data: JSON.parse(text) as T };
    } catch (thrown) {
      error = asApiError(thrown);
    }
    if (!stopper.signal.aborted) show({ data: last?.data, error });
    // What is slow to answer is asked less often.
    restsFrom = performance.now() + Math.min(performance.now() - startedAt, LONGEST_EXTRA_REST_MS);
    schedule();
  };

  void ask();
  const listeners = [revision.listen(schedule), isVisible.listen(schedule)];
  return () => {
    stopper.abort();
    clearTimeout(timer);
    for (const stop of listeners) stop();
  };
}

/** Keeps an answer fresh. When the path changes, the old answer stays until the new one comes. */
export function useApi<T>(path: string | null, pace = LIVE): Answer<T> {
  const [answer, setAnswer] = useState<Answer<T>>({});
  useLayoutEffect(() => (path === null ? undefined : follow(path, pace, setAnswer)), [path, pace]);
  return path === null ? {} : answer;
}
