import { defineConfig } from "@playwright/test";
import { launchOptions } from "./tests/chromium";

export default defineConfig({
  testDir: "tests",
  outputDir: "node_modules/.cache/test-results",
  reporter: "list",
  forbidOnly: Boolean(process.env.CI),
  workers: 1,
  timeout: 300_000,
  expect: { timeout: 30_000 },
  use: { launchOptions, viewport: { width: 1440, height: 1000 }, actionTimeout: 30_000 },
});
