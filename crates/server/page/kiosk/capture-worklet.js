// Runs on the audio thread: turns the microphone into 20 ms chunks of 24 kHz PCM16.
// Its input is already low-passed, so interpolating between samples is enough.

const RATE = 24_000;
const CHUNK_SAMPLES = RATE / 50;

class Capture extends AudioWorkletProcessor {
  #chunk = new Int16Array(CHUNK_SAMPLES);
  #filled = 0;
  #previous = 0;
  /** Where the next output sample lies, in input samples after `#previous`. */
  #position = 0;

  /** @param {Float32Array[][]} inputs */
  process(inputs) {
    for (const sample of inputs[0]?.[0] ?? []) {
      for (; this.#position < 1; this.#position += sampleRate / RATE) {
        this.#push(this.#previous + (sample - this.#previous) * this.#position);
      }
      this.#position -= 1;
      this.#previous = sample;
    }
    return true;
  }

  /** @param {number} sample */
  #push(sample) {
    this.#chunk[this.#filled++] = Math.round(Math.min(Math.max(sample, -1), 1) * 32_767);
    if (this.#filled < CHUNK_SAMPLES) return;
    this.port.postMessage(this.#chunk);
    this.#filled = 0;
  }
}

registerProcessor("capture", Capture);
