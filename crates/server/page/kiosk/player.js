// Plays a reply's 24 kHz PCM16 as it arrives, and knows how much of it has been heard.

const RATE = 24_000;
/** Seconds by which audio is scheduled ahead after a silence, so that its start is not clipped. */
const LEAD = 0.03;

export class Player {
  #context = new AudioContext({ sampleRate: RATE });
  /** @type {Set<AudioBufferSourceNode>} */
  #sources = new Set();
  /** In samples of the context's clock, which keeps the chunks seamless. */
  #endsAt = 0;
  #onDrained;

  /** @param {() => void} onDrained */
  constructor(onDrained) {
    this.#onDrained = onDrained;
  }

  get isPlaying() {
    return this.#sources.size > 0;
  }

  get unplayedMs() {
    return Math.max(this.#endsAt / RATE - this.#context.currentTime, 0) * 1000;
  }

  /**
   * @param {string} base64
   * @returns {number} Its length in milliseconds.
   */
  play(base64) {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const pcm = new Int16Array(bytes.buffer, 0, bytes.length >> 1);
    if (pcm.length === 0) return 0;
    const buffer = this.#context.createBuffer(1, pcm.length, RATE);
    buffer.copyToChannel(
      Float32Array.from(pcm, (sample) => sample / 32_768),
      0,
    );

    void this.#context.resume();
    const source = new AudioBufferSourceNode(this.#context, { buffer });
    source.connect(this.#context.destination);
    source.onended = () => {
      if (this.#sources.delete(source) && !this.isPlaying) this.#onDrained();
    };
    if (this.unplayedMs === 0) this.#endsAt = Math.ceil((this.#context.currentTime + LEAD) * RATE);
    source.start(this.#endsAt / RATE);
    this.#endsAt += pcm.length;
    this.#sources.add(source);
    return buffer.duration * 1000;
  }

  stop() {
    for (const source of this.#sources) source.stop();
    this.#sources.clear();
    this.#endsAt = 0;
  }

  close() {
    this.stop();
    void this.#context.close();
  }
}
