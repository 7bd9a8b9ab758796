import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { LaunchOptions } from "@playwright/test";

function findChromium(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found =
    process.env.CHROMIUM ?? folders.map((folder) => join(folder, "chromium")).find((path) => existsSync(path));
  if (!found) throw new Error("chromium is not on the PATH, and CHROMIUM does not name it");
  return found;
}

/** The system's own browser: Playwright downloads none. */
export const launchOptions: LaunchOptions = {
  executablePath: findChromium(),
  args: ["--disable-gpu", "--disable-quic"],
};
