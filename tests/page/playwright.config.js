import { defineConfig } from "@playwright/test";

export default defineConfig({
  // One daemon on real models already uses every core.
  workers: 1,
  forbidOnly: true,
  reporter: "list",
  // Nothing here measures speed, so the limits only have to catch a hang on a slow machine.
  timeout: 180_000,
  expect: { timeout: 60_000 },
  use: { locale: "en-US", timezoneId: "UTC", screenshot: "only-on-failure" },
});
