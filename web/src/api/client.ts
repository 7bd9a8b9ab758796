import { Cell } from "../cell";
import { stored } from "../stored";

/** Longer than the hub holds a long poll. */
const TIMEOUT_MS = 35_000;

export class ApiError extends Error {
  /** The status is 0 if no answer came. */
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Counts the answers that asked for another token. */
export const refusals = new Cell(0);

export interface Options {
  method?: "POST" | "DELETE";
  body?: object;
  token?: string;
  signal?: AbortSignal;
}

function refusalIn(text: string): string | undefined {
  try {
    return (JSON.parse(text) as { error?: string }).error;
  } catch {
    return undefined; // from a proxy in front of the hub
  }
}

export async function requestText(path: string, { method, body, token, signal }: Options = {}): Promise<string> {
  const bearer = token ?? stored("token");
  const stopper = new AbortController();
  const stop = () => stopper.abort();
  const timer = setTimeout(stop, TIMEOUT_MS);
  signal?.addEventListener("abort", stop);
  let response: Response;
  let text: string;
  try {
    response = await fetch(`api/v1/${path}`, {
      method,
      headers: {
        ...(bearer && { Authorization: `Bearer ${bearer}` }),
        ...(method && { "Content-Type": "application/json" }),
      },
      body: body && JSON.stringify(body),
      cache: "no-store",
      signal: stopper.signal,
    });
    text = await response.text();
  } catch {
    throw new ApiError(0, "The hub does not answer.");
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", stop);
  }
  if (response.ok) return text;
  if (response.status === 401 && path !== "session") refusals.set(refusals.value + 1);
  throw new ApiError(response.status, refusalIn(text) ?? `The hub answered with status ${response.status}.`);
}

export async function request<T>(path: string, options?: Options): Promise<T> {
  return JSON.parse(await requestText(path, options)) as T;
}

export const asApiError = (error: unknown): ApiError =>
  error instanceof ApiError ? error : new ApiError(0, "The hub's answer could not be read.");
