import { Cell } from "./cell";
import { store, stored } from "./stored";

type Theme = "light" | "dark";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = (): Theme => (systemIsDark.matches ? "dark" : "light");

export const theme = new Cell<Theme>("light");

function apply(): void {
  const chosen = stored("theme");
  const now = chosen === "light" || chosen === "dark" ? chosen : systemTheme();
  document.documentElement.dataset.theme = now;
  theme.set(now);
}

/** Going back to the system's theme follows the system again. */
export function toggleTheme(): void {
  const next = theme.value === "dark" ? "light" : "dark";
  store("theme", next === systemTheme() ? null : next);
  apply();
}

/** For canvases, which the style sheet does not reach. */
export function themeValue(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

systemIsDark.addEventListener("change", apply);
apply();
