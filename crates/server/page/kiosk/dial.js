// The talk button, and the rays that show the state and the level.

import { part, setAttribute, setLevel } from "../shared/dom.js";

const SVG = "http://www.w3.org/2000/svg";
const RAYS = 96;
/** In the drawing's units, of which the dial's radius is 100. */
const BUTTON_RADIUS = 56;
const DEAF_STATES = ["muted", "no_microphone", "offline", "denied"];

/**
 * @param {string} layer A selector.
 * @param {number} from
 * @param {(angle: number) => number} to
 * @param {number} offset In spaces between rays.
 */
function drawRays(layer, from, to, offset = 0) {
  let outline = "";
  for (let ray = 0; ray < RAYS; ray++) {
    const angle = ((ray + offset) / RAYS) * 2 * Math.PI;
    /** @param {number} radius */
    const point = (radius) => `${radius * Math.sin(angle)} ${-radius * Math.cos(angle)}`;
    outline += `M${point(from)}L${point(to(angle))}`;
  }
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "-100 -100 200 200");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", outline);
  document.querySelector(layer)?.append(svg);
}

/** @type {(phase: number) => (angle: number) => number} */
const wave = (phase) => (angle) =>
  86 + 7 * Math.sin(4 * angle + phase) + 4 * Math.sin(7 * angle - phase) + 2 * Math.sin(3 * angle);

export class Dial {
  #dial = part("dial");
  #button = part("talk");

  /** @param {(isHeld: boolean) => void} onHold Each press is followed by one release. */
  constructor(onHold) {
    drawRays(".ring", BUTTON_RADIUS + 7, () => BUTTON_RADIUS + 10);
    drawRays(".sweep", BUTTON_RADIUS + 7, () => BUTTON_RADIUS + 24);
    drawRays(".voice.first", BUTTON_RADIUS, wave(0));
    drawRays(".voice.second", BUTTON_RADIUS, wave(2.6), 0.5);

    const button = this.#button;
    /** @param {boolean} isHeld */
    const hold = (isHeld) => {
      if ((button.dataset.held === "true") === isHeld) return;
      setAttribute(button, "data-held", isHeld);
      onHold(isHeld);
    };
    button.onpointerdown = (event) => {
      if (event.button !== 0) return;
      button.setPointerCapture(event.pointerId);
      hold(true);
    };
    button.onpointerup = button.onpointercancel = button.onblur = () => hold(false);
    button.oncontextmenu = (event) => event.preventDefault();
    button.onkeydown = button.onkeyup = (event) => {
      if (event.key !== " " && event.key !== "Enter") return;
      event.preventDefault();
      hold(event.type === "keydown");
    };
    // Screen readers and switches may click with no pointer or key, which is a tap.
    button.onclick = (event) => {
      if (event.detail !== 0) return;
      hold(true);
      hold(false);
    };
  }

  /** @param {string} state */
  setState(state) {
    setAttribute(this.#dial, "data-state", state);
    setAttribute(this.#dial, "data-deaf", DEAF_STATES.includes(state));
  }

  /** @param {number | null} decibels */
  setLevel(decibels) {
    setLevel(this.#dial, decibels);
  }
}
