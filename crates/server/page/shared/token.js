// A link carries its token in the fragment, which browsers never send or log.

/** What a WebSocket subprotocol may hold. Anything else cannot be a token. */
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

/** A value that outlives the page, unless the browser forbids storage. */
export class Kept {
  #area;
  #key;

  /**
   * @param {"localStorage" | "sessionStorage"} area
   * @param {string} name
   */
  constructor(area, name) {
    this.#area = area;
    this.#key = `riposte.v1.${name}`;
  }

  get() {
    try {
      return window[this.#area].getItem(this.#key);
    } catch {
      return null;
    }
  }

  /**
   * @param {string} value
   * @returns {boolean} Whether it was kept.
   */
  set(value) {
    try {
      window[this.#area].setItem(this.#key, value);
      return true;
    } catch {
      return false;
    }
  }
}

/** The token of the link that opened the page, or else the last one that was accepted. */
export class Token {
  #kept;

  /** @param {Kept} kept */
  constructor(kept) {
    this.#kept = kept;
    const offered = /[#&]token=([^&]*)/.exec(location.hash)?.[1];
    const value = offered ?? kept.get() ?? "";
    this.value = TOKEN.test(value) ? value : null;
    // A new link pasted into this tab differs only in its fragment, which loads nothing.
    addEventListener("hashchange", () => location.reload());
  }

  /** Only an accepted token is kept, so that a wrong link cannot lock a kiosk out. */
  accept() {
    if (this.value && this.#kept.set(this.value)) this.hide();
  }

  hide() {
    history.replaceState(null, "", location.pathname + location.search);
  }
}
