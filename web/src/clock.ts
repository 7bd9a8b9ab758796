let offset = 0;

/** The hub's clock, in seconds since 1970. Ages stay right on a computer whose own is wrong. */
export const now = (): number => Date.now() / 1000 + offset;

export function setClock(hubTime: number): void {
  offset = hubTime - Date.now() / 1000;
}

/** The start of a period that ends now. It moves in steps, so that the request which names it seldom changes. */
export const since = (seconds: number): number => Math.floor((now() - seconds) / 300) * 300;
