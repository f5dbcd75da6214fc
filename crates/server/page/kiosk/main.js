// The kiosk view. It shows the daemon's conversation or, while that is on, the browser's own.

/** @import { Fault } from "../shared/link.js" */
/** @import { Hello, Message, State, Status } from "../shared/protocol.d.ts" */

import { find, make, part, setAttribute, setText } from "../shared/dom.js";
import { Link } from "../shared/link.js";
import { applyTheme } from "../shared/theme.js";
import { Kept, Token } from "../shared/token.js";
import { BrowserVoice } from "./browser-voice.js";
import { Captions } from "./captions.js";
import { Dial } from "./dial.js";
import { showTimers } from "./timers.js";
import { languageName, useLanguage, word } from "./words.js";

const NOTICE_MS = 10_000;
/** A question left half typed is the last visitor's too. */
const DRAFT_MS = 60_000;

const picker = find("language", HTMLSelectElement);
const question = find("question", HTMLInputElement);

/** @type {Hello | null} */
let hello = null;
/** @type {Status | null} */
let status = null;
/** @type {Fault | null} */
let fault = null;
/** @type {BrowserVoice | null} */
let voice = null;
let isOpeningVoice = false;
let isPressed = false;
let notice = { text: "", until: 0 };
let shownLanguage = "";
let draftTimeout = 0;

const token = new Token(new Kept("localStorage", "kiosk.token"));
const microphoneChoice = new Kept("localStorage", "kiosk.microphone");
const link = new Link(token, take, (newFault) => {
  [fault, status] = [newFault, null];
  render();
});
const captions = new Captions(() => ["thinking", "speaking"].includes(state()));
const dial = new Dial((isHeld) => (isHeld ? press() : release()));

const isRinging = () => status?.timers.some((timer) => timer.ringing) ?? false;

/** @returns {State | Fault} */
function state() {
  return fault ?? voice?.state ?? status?.state ?? "offline";
}

function press() {
  // The daemon's talk button is of no use without its microphone, but a tap still silences it.
  const isDeaf = status?.muted || status?.state === "no_microphone";
  if (voice) {
    voice.stop();
    if (isRinging()) link.send({ type: "stop" });
  } else if (state() === "no_microphone" && !isRinging()) {
    void useBrowserMicrophone(true);
  } else if (isDeaf) {
    link.send({ type: "stop" });
  } else {
    isPressed = link.send({ type: "press" });
  }
}

function release() {
  if (isPressed) link.send({ type: "release" });
  isPressed = false;
}

/** @param {Message} message */
function take(message) {
  switch (message.type) {
    case "hello":
      greet(message);
      break;
    case "status":
      status = message;
      dial.setLevel(voice ? voice.takeLevel() : status.level_db);
      break;
    case "refused":
      tell(message.message);
      break;
    case "error":
      if (!voice) tell(word("notice_failed"));
      break;
    case "reply_started":
      if (!voice) captions.cite(message.turn, message.sources);
      break;
    default:
      if (!voice && "turn" in message) captions.take(message);
  }
  render();
}

/** @param {Hello} message */
function greet(message) {
  [hello, fault, shownLanguage] = [message, null, ""];
  token.accept();
  applyTheme(hello.background, hello.accent);
  document.title = hello.title || "Riposte";
  setText(part("title"), document.title);
  // A daemon that has restarted numbers its turns afresh.
  if (!voice) captions.clear();
  if (microphoneChoice.get() === "browser") void useBrowserMicrophone(true);
}

/** @param {string} text */
function tell(text) {
  notice = { text, until: performance.now() + NOTICE_MS };
  render();
}

/** @param {State | Fault} shown */
function hint(shown) {
  const phrase = hello?.wake_phrases[0];
  if (shown === "speaking" || isRinging()) return word("hint_interrupt");
  if (shown === "asleep") return phrase ? word("hint_wake", phrase) : word("hint_tap");
  if (shown === "listening") return word("hint_speak");
  if (shown === "muted") return word("hint_type");
  if (shown === "no_microphone") return word(isSecureContext ? "hint_browser" : "hint_type");
  return "";
}

/** @param {string} code */
function showLanguage(code) {
  shownLanguage = code;
  useLanguage(code === "auto" ? (hello?.languages[0] ?? navigator.language) : code);
  setText(part("greeting"), hello?.greeting || word("greeting"));
  const codes = new Set([...(hello?.languages ?? []), code]);
  if (codes.size > 1) codes.add("auto");
  picker.replaceChildren(
    ...[...codes].map((value) =>
      make("option", value === "auto" ? { value } : { value, lang: value }, languageName(value)),
    ),
  );
  picker.value = code;
  part("picker").hidden = codes.size < 2;
}

function render() {
  const language = voice?.language ?? status?.language ?? hello?.language ?? "auto";
  if (language !== shownLanguage) showLanguage(language);

  const shown = state();
  dial.setState(shown);
  setText(part("state"), word(shown));
  setText(part("hint"), hint(shown));
  setAttribute(part("use-microphone"), "aria-pressed", voice !== null);
  showTimers(status?.timers ?? []);

  const lasting = fault ?? (voice?.isRefused ? "busy" : null);
  const passing = performance.now() < notice.until ? notice.text : "";
  setText(part("notice"), lasting ? word(`notice_${lasting}`) : passing);
}

/** @param {boolean} isWanted */
async function useBrowserMicrophone(isWanted) {
  if (isOpeningVoice || isWanted === (voice !== null) || !token.value) return;
  if (!isSecureContext) return tell(word("notice_insecure"));
  useVoice(isWanted ? await openVoice(token.value) : null);
  // A microphone that fails to open once, as during a boot, is still the choice at the next load.
  if (voice || !isWanted) microphoneChoice.set(voice ? "browser" : "daemon");
}

/** @param {BrowserVoice | null} next */
function useVoice(next) {
  voice?.close();
  voice = next;
  captions.clear();
  render();
}

/** @param {string} key */
async function openVoice(key) {
  const opening = new BrowserVoice(key, shownLanguage, {
    onCaption: (event) => captions.take(event),
    onChange: render,
    onFailure: () => tell(word("notice_failed")),
    onLost: () => {
      useVoice(null);
      tell(word("notice_missing"));
    },
  });
  isOpeningVoice = true;
  try {
    await opening.open();
    notice.until = 0;
    return opening;
  } catch (error) {
    opening.close();
    const isForbidden = error instanceof DOMException && error.name === "NotAllowedError";
    tell(word(isForbidden ? "notice_forbidden" : "notice_missing"));
    return null;
  } finally {
    isOpeningVoice = false;
  }
}

part("use-microphone").onclick = () => void useBrowserMicrophone(!voice);

part("ask").onsubmit = (event) => {
  event.preventDefault();
  const text = question.value.trim();
  if (!text) return;
  // A question waits for the floor, so whatever holds it is stopped first.
  const isSent = voice
    ? voice.ask(text)
    : link.send({ type: "stop" }) && link.send({ type: "ask", text });
  if (isSent) question.value = "";
};

question.oninput = () => {
  clearTimeout(draftTimeout);
  draftTimeout = setTimeout(() => (question.value = ""), DRAFT_MS);
};

part("start-over").onclick = () => {
  if (voice) voice.reset();
  else if (link.send({ type: "stop" })) link.send({ type: "reset" });
  question.value = "";
  captions.clear();
};

picker.onchange = () => {
  const code = picker.value;
  // The picker shows what is in force, so a refused choice springs back.
  picker.value = shownLanguage;
  if (voice) voice.language = code;
  else link.send({ type: "language", code });
  render();
};

part("full-screen").hidden = !document.fullscreenEnabled;
part("full-screen").onclick = () => {
  if (document.fullscreenElement) void document.exitFullscreen();
  else void document.documentElement.requestFullscreen();
};

applyTheme(null, null);
render();
link.connect();
