// What every test gets: a running daemon, a browser whose microphone asks a question, and a check
// that no page threw, broke its content policy or asked anything of another host.

import { test as base, expect } from "@playwright/test";
import axe from "axe-core";

import { Daemon, required } from "./daemon.js";

/** @import { Fixtures, Page, PlaywrightTestArgs, PlaywrightWorkerOptions } from "@playwright/test" */

/** @type {Fixtures<{}, { daemon: Daemon, recording: string }, PlaywrightTestArgs, PlaywrightWorkerOptions>} */
const fixtures = {
  daemon: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads dependencies from the pattern.
    async ({}, use) => {
      const daemon = await Daemon.create();
      try {
        await daemon.start();
        await use(daemon);
      } finally {
        await daemon.remove();
      }
    },
    { scope: "worker" },
  ],

  recording: [
    async ({ daemon }, use) =>
      use(await daemon.record("Please tell me, what is the capital of France?")),
    { scope: "worker" },
  ],

  launchOptions: [
    async ({ recording }, use) =>
      use({
        executablePath: required("RIPOSTE_CHROMIUM"),
        args: [
          "--use-fake-device-for-media-stream",
          `--use-file-for-fake-audio-capture=${recording}`,
        ],
      }),
    { scope: "worker" },
  ],

  context: async ({ context }, use) => {
    /** @type {string[]} */
    const faults = [];
    context.on("weberror", (error) => faults.push(String(error.error())));
    context.on("console", (message) => {
      if (/Content Security Policy|Trusted/.test(message.text())) faults.push(message.text());
    });
    context.on("request", (request) => {
      if (new URL(request.url()).hostname !== "127.0.0.1") faults.push(request.url());
    });
    await use(context);
    expect(faults).toEqual([]);
  },
};

/** Any part of the recording's question, which may be misheard. */
export const HEARD = /capital|France/i;
/** The kiosk's state when its daemon has no devices, and nothing is going on. */
export const IDLE = "No microphone";

export const test = base.extend(fixtures);

/** @param {Page} page */
export async function expectAccessible(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  /** @type {axe.AxeResults} */
  const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.html)}`)).toEqual([]);
}

/**
 * @param {Page} page
 * @param {string} name
 */
export const button = (page, name) => page.getByRole("button", { name, exact: true });

/**
 * @param {Page} page
 * @param {string} text
 */
export async function ask(page, text) {
  await page.getByRole("textbox").fill(text);
  await page.keyboard.press("Enter");
}

/**
 * Collects every state that the kiosk shows from now on, however briefly.
 * @param {Page} page
 */
export async function watchStates(page) {
  const seen = await page.locator("#dial").evaluateHandle((dial) => {
    const states = new Set();
    new MutationObserver(() => states.add(dial.dataset.state)).observe(dial, { attributes: true });
    return states;
  });
  return () => seen.evaluate((states) => [...states]);
}
