import { Cell } from "./cell";

export type Query = Record<string, string | number | boolean | null | undefined>;

/** #/page/key?query */
export interface Route {
  page: string;
  key: string;
  query: URLSearchParams;
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function read(): Route {
  const [, page = "", key = "", query = ""] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { page, key: decode(key), query: new URLSearchParams(query) };
}

export const route = new Cell(read());
addEventListener("hashchange", () => route.set(read()));

/** Leaves out what is absent or empty. */
export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  return given.length
    ? `${path}?${new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString()}`
    : path;
}

export const pathTo = (page: string, key: string | number): string => `${page}/${encodeURIComponent(key)}`;

export function href(page: string, key: string | number = "", query: Query = {}): string {
  return withQuery(`#/${key === "" ? page : pathTo(page, key)}`, query);
}

/** Changes this page's filters, with no new entry in the history. A list starts again from its top. */
export function setQuery(changes: Query): void {
  const { page, key, query } = route.value;
  history.replaceState(
    null,
    "",
    href(page, key, { ...Object.fromEntries(query), offset: null, before: null, ...changes }),
  );
  route.set(read());
}

/** The choice that a link names, or else the first. */
export function chosen<T extends string>(choices: Record<T, unknown>, value: string | null): T {
  return (value !== null && Object.hasOwn(choices, value) ? value : Object.keys(choices)[0]) as T;
}

export const wholeNumber = (value: string | null): number => (/^\d{1,15}$/.test(value ?? "") ? Number(value) : 0);
