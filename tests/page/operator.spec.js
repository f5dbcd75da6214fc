// The operator view against a scripted peer, whose figures are known.

import { expect } from "@playwright/test";

import { expectAccessible, test } from "./fixtures.js";
import { openScripted, reply, status } from "./scripted.js";

const turns = [
  reply(1, 400),
  reply(2, 100, { lane: "instant" }),
  reply(3, 50, { cut_off: true }),
  reply(4, 20, { typed: true }),
  reply(5, 9000, { lane: "deep" }),
  reply(6, 300),
];
const queue = {
  clients: 2,
  max_clients: 8,
  depth: 16,
  max_depth: 16,
  wait_ms: 120,
  max_wait_ms: 2000,
  served: 42,
  refused: 3,
  stale: 1,
};

test("the figures leave out typed, deep and cut-off turns, and the bars are to scale", async ({
  page,
  daemon,
}) => {
  const peer = await openScripted(page, daemon.operatorLink, { turns });
  const words = "<b>bold</b>";
  peer.send(
    reply(7, 700),
    { type: "cut_off", turn: 7 },
    { type: "transcript", turn: 7, text: words },
    reply(7, 200),
    status({ queue }),
  );
  // The same four gaps give the same percentiles in the test of `riposte stats`.
  await expect(page.locator(".headline dd")).toHaveText([
    "250 ms, instant",
    "385 ms, natural",
    "33% 2 of 6",
    "6 and 2 typed or deep",
  ]);
  await expect(page.locator("#lanes tr").last().getByRole("cell")).toHaveText([
    "1",
    "9,000",
    "9,000",
  ]);
  await expect(page.locator(".gauges dd")).toHaveText([
    "2 of 8",
    "at the limit: 16 of 16",
    "120 of 2,000 ms",
  ]);
  await expect(page.locator(".counts dd")).toHaveText(["42", "3", "1"]);
  await expect(page.locator("#rows button").first()).toHaveAccessibleName(
    `Turn 7 ${words} chat lane 200 ms instant`,
  );

  const sixth = page.getByRole("button", { name: "Turn 6" });
  const bar = await sixth.locator('[data-stage="stt_ms"]').boundingBox();
  const mark = await page.locator("#marks").getByText("300").boundingBox();
  expect(bar && mark && Math.abs(bar.x + bar.width - mark.x - mark.width / 2)).toBeLessThan(1);

  await sixth.press("Enter");
  peer.send(...Array.from({ length: 40 }, (_, index) => reply(8 + index, 500)));
  await expect(page.locator("#rows li")).toHaveCount(48);
  await expect(sixth).toBeFocused();
  await expect(page.getByRole("row", { name: "Speech to text" }).getByRole("cell")).toHaveText([
    "180",
    "300",
    "300",
  ]);
  peer.send(...Array.from({ length: 160 }, (_, index) => reply(48 + index, 500)));
  await expect(page.locator("#rows li").first()).toContainText("Turn 207");
  await expect(page.locator("#rows li")).toHaveCount(50);
  await expect(page.locator("#count")).toHaveText("200");
});

test("it is accessible and fits, from a phone to 1080p, in light and dark", async ({
  page,
  daemon,
}) => {
  const peer = await openScripted(page, daemon.operatorLink, { turns });
  for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
    peer.send(status({ queue }));
    await page.emulateMedia({ colorScheme });
    await expect(page.locator("html")).toHaveCSS("color-scheme", colorScheme);
    await expectAccessible(page);
  }
  for (const width of [320, 800, 1920]) {
    await page.setViewportSize({ width, height: 600 });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
  }
});
