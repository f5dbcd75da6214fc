// The operator's numbers: the headline, the tables of stages and lanes, and the queues.

/** @import { Queue } from "../shared/protocol.d.ts" */
/** @import { Turn } from "./turns.js" */

import { make, part, setAttribute, setText, setVariable } from "../shared/dom.js";
import { STAGES, feel, hasGap, percentile, whole } from "./turns.js";

const LANES = { instant: "Instant", chat: "Chat", deep: "Deep" };

/** @param {Turn[]} turns */
const gapsOf = (turns) => turns.filter(hasGap).map((turn) => turn.latency.gap_ms);

/**
 * @param {(Node | string)[]} heading
 * @param {number | undefined} first
 * @param {number[]} values
 */
function spreadRow(heading, first, values) {
  const cells = [first, percentile(values, 0.5), percentile(values, 0.95)];
  return make(
    "tr",
    {},
    make("th", { scope: "row" }, ...heading),
    ...cells.map((cell) => make("td", {}, whole(cell))),
  );
}

/**
 * @param {string} id
 * @param {string} value
 * @param {string} note
 */
function showHeadline(id, value, note) {
  setText(part(id), value);
  setText(part(`${id}-note`), note);
}

/**
 * @param {Turn[]} turns
 * @param {Turn | undefined} chosen
 */
export function showFigures(turns, chosen) {
  const spoken = turns.filter((turn) => !turn.typed);
  // Thinking takes as long as it is allowed to, and would hide every other stage.
  const counted = spoken.filter((turn) => turn.lane !== "deep");

  for (const [id, fraction] of Object.entries({ p50: 0.5, p95: 0.95 })) {
    const gap = percentile(gapsOf(counted), fraction);
    showHeadline(id, whole(gap), gap === null ? "" : `ms, ${feel(gap)}`);
  }
  const cut = counted.filter((turn) => turn.cut_off).length;
  if (counted.length === 0) showHeadline("cut-off", "–", "");
  else
    showHeadline(
      "cut-off",
      `${whole((100 * cut) / counted.length)}%`,
      `${cut} of ${counted.length}`,
    );
  const leftOut = turns.length - counted.length;
  showHeadline("count", whole(counted.length), leftOut ? `and ${leftOut} typed or deep` : "");

  setText(part("chosen-turn"), `Turn ${chosen?.turn ?? ""}`);
  part("stages").replaceChildren(
    ...STAGES.map(([stage, name]) =>
      spreadRow(
        [make("i", { "data-stage": stage }), name],
        chosen?.latency[stage],
        counted.filter(hasGap).map((turn) => turn.latency[stage]),
      ),
    ),
  );
  part("lanes").replaceChildren(
    ...Object.entries(LANES).map(([lane, name]) => {
      const own = spoken.filter((turn) => turn.lane === lane);
      return spreadRow([name], own.length, gapsOf(own));
    }),
  );
}

/** @param {Queue | undefined} queue */
export function showQueue(queue) {
  /** @type {[string, number | undefined, number | undefined, string][]} */
  const gauges = [
    ["clients", queue?.clients, queue?.max_clients, ""],
    ["depth", queue?.depth, queue?.max_depth, ""],
    ["wait", queue?.wait_ms, queue?.max_wait_ms, " ms"],
  ];
  for (const [id, value = 0, limit = 0, unit] of gauges) {
    const gauge = part(id);
    const isFull = limit > 0 && value >= limit;
    const reading = `${isFull ? "at the limit: " : ""}${whole(value)} of ${whole(limit)}${unit}`;
    if (gauge.lastElementChild) setText(gauge.lastElementChild, queue ? reading : "–");
    setVariable(gauge, "--share", limit > 0 ? Math.min(value / limit, 1).toFixed(2) : 0);
    setAttribute(gauge, "data-full", isFull);
  }
  for (const id of /** @type {const} */ (["served", "refused", "stale"])) {
    setText(part(id), whole(queue?.[id]));
  }
}
