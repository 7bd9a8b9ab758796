// A browser may refuse storage. What is set then lasts until the page is closed.
const fallback = new Map<string, string | null>();

export function stored(key: string): string | null {
  try {
    return localStorage.getItem(`gpuward.${key}`);
  } catch {
    return fallback.get(key) ?? null;
  }
}

export function store(key: string, value: string | null): void {
  try {
    if (value === null) localStorage.removeItem(`gpuward.${key}`);
    else localStorage.setItem(`gpuward.${key}`, value);
  } catch {
    fallback.set(key, value);
  }
}
