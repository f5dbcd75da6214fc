// Derives every colour from a background and an accent, so that any pair stays readable.

/** @typedef {number[]} Colour Red, green and blue, from 0 to 255. */

const BLACK = [0, 0, 0];
const WHITE = [255, 255, 255];
/** WCAG's least contrast for text, and for the parts of a control. */
const TEXT_CONTRAST = 4.5;
const SHAPE_CONTRAST = 3;

/**
 * @param {string | null} hex With 3, 4, 6 or 8 digits. Transparency is ignored.
 * @returns {Colour | null}
 */
function parse(hex) {
  const digits = /^#([\da-f]{3,4}|[\da-f]{6}|[\da-f]{8})$/i.exec(hex?.trim() ?? "")?.[1];
  if (!digits) return null;
  const long = digits.length < 6 ? digits.replace(/./g, "$&$&") : digits;
  return [0, 2, 4].map((at) => parseInt(long.slice(at, at + 2), 16));
}

/** @param {Colour} colour */
function luminance(colour) {
  const [red = 0, green = 0, blue = 0] = colour
    .map((channel) => channel / 255)
    .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

/**
 * @param {Colour} one
 * @param {Colour} other
 */
function contrast(one, other) {
  const ratio = (luminance(one) + 0.05) / (luminance(other) + 0.05);
  return Math.max(ratio, 1 / ratio);
}

/**
 * @param {Colour} from
 * @param {Colour} to
 * @param {number} share
 */
function mix(from, to, share) {
  return from.map((value, index) => Math.round(value + ((to[index] ?? 0) - value) * share));
}

/** @param {Colour} colour */
const opposite = (colour) => (contrast(colour, BLACK) >= contrast(colour, WHITE) ? BLACK : WHITE);

/**
 * The colours of the page, by the names of their custom properties.
 * @param {Colour} paper
 * @param {Colour} brand
 */
export function palette(paper, brand) {
  const extreme = opposite(paper);
  // A mid-tone has no contrast to spare, so its tints lead away from the text.
  const hasRoom = contrast(paper, extreme) >= 9;
  const away = opposite(extreme);
  const surface =
    extreme === WHITE && hasRoom
      ? mix(paper, WHITE, 0.055)
      : mix(paper, away, hasRoom ? 0.7 : 0.15);
  const glow = hasRoom ? mix(paper, brand, 0.13) : surface;

  /** @type {(colour: Colour, least: number) => Colour} */
  const legible = (colour, least) => {
    for (let share = 0; share < 1; share += 0.02) {
      const tried = mix(colour, extreme, share);
      if ([paper, surface, glow].every((under) => contrast(tried, under) >= least)) return tried;
    }
    return extreme;
  };
  const ink = legible(mix(extreme, brand, 0.12), 12);
  const accent = legible(brand, SHAPE_CONTRAST);
  return {
    paper,
    surface,
    glow,
    ink,
    soft: legible(mix(ink, paper, 0.38), TEXT_CONTRAST),
    edge: legible(mix(ink, paper, 0.7), SHAPE_CONTRAST),
    line: mix(paper, ink, 0.13),
    accent,
    "accent-text": legible(brand, TEXT_CONTRAST),
    "on-accent": contrast(paper, accent) >= TEXT_CONTRAST ? paper : opposite(accent),
  };
}

const DEFAULTS = {
  light: { paper: [240, 243, 239], brand: [11, 107, 96] },
  dark: { paper: [11, 20, 22], brand: [122, 222, 194] },
};
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/**
 * Colours the page now, and again whenever the system turns light or dark.
 * @param {string | null} background
 * @param {string | null} accent
 */
export function applyTheme(background, accent) {
  const { style } = document.documentElement;
  const paper = parse(background) ?? DEFAULTS[prefersDark.matches ? "dark" : "light"].paper;
  const scheme = opposite(paper) === WHITE ? "dark" : "light";
  const colours = palette(paper, parse(accent) ?? DEFAULTS[scheme].brand);
  for (const [name, colour] of Object.entries(colours)) {
    style.setProperty(`--${name}`, `rgb(${colour.join(" ")})`);
  }
  style.colorScheme = scheme;
  prefersDark.onchange = () => applyTheme(background, accent);
}
