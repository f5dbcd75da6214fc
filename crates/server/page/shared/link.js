// The connection to the daemon's own conversation, which is retried for ever.

/** @import { Command, Message } from "./protocol.d.ts" */
/** @import { Token } from "./token.js" */
/** @typedef {"offline" | "denied"} Fault */

/** Status comes ten times a second, so this much silence is a dead connection. */
const SILENCE_MS = 10_000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;
const DENIED_RETRY_MS = 30_000;

/** @param {number} failures How many tries have failed in a row. */
export const retryDelay = (failures) => Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS);

/**
 * @param {string} path Relative to the page, which a proxy may serve under a prefix.
 * @param {string[]} protocols
 */
export function openSocket(path, protocols) {
  return new WebSocket(new URL(path, location.href).href.replace(/^http/, "ws"), protocols);
}

export class Link {
  #token;
  #onMessage;
  #onFault;
  /** @type {WebSocket | null} */
  #socket = null;
  #failures = 0;

  /**
   * @param {Token} token
   * @param {(message: Message) => void} onMessage
   * @param {(fault: Fault) => void} onFault It lasts until the next `hello`.
   */
  constructor(token, onMessage, onFault) {
    this.#token = token;
    this.#onMessage = onMessage;
    this.#onFault = onFault;
  }

  connect() {
    if (!this.#token.value) {
      this.#token.hide();
      this.#onFault("denied");
      return;
    }
    const socket = openSocket("local", ["riposte", `token.${this.#token.value}`]);
    this.#socket = socket;
    const lose = () => {
      clearTimeout(watchdog);
      socket.onmessage = socket.onclose = null;
      socket.close();
      void this.#retry();
    };
    let watchdog = setTimeout(lose, SILENCE_MS);
    socket.onclose = lose;
    socket.onmessage = ({ data }) => {
      clearTimeout(watchdog);
      watchdog = setTimeout(lose, SILENCE_MS);
      this.#failures = 0;
      const message = JSON.parse(data);
      // A daemon that has been given no microphone is ready to listen, but to nothing.
      const isWaiting = message.state === "listening" || message.state === "asleep";
      if (isWaiting && message.level_db === null) message.state = "no_microphone";
      this.#onMessage(message);
    };
  }

  /**
   * @param {Command} command
   * @returns {boolean} Whether it was sent.
   */
  send(command) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return false;
    this.#socket.send(JSON.stringify(command));
    return true;
  }

  async #retry() {
    // Browsers hide why a WebSocket was refused, so a plain request asks.
    const denied = await fetch("local", {
      headers: { Authorization: `Bearer ${this.#token.value}` },
      cache: "no-store",
      signal: AbortSignal.timeout(2000),
    }).then(
      (response) => response.status === 401,
      () => false,
    );
    if (denied) this.#token.hide();
    this.#onFault(denied ? "denied" : "offline");
    setTimeout(() => this.connect(), denied ? DENIED_RETRY_MS : retryDelay(this.#failures++));
  }
}
