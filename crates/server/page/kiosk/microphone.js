// The browser's microphone, as 20 ms chunks of 24 kHz PCM16.

/** Whisper hears nothing above 8 kHz, and what lies above 12 kHz would fold back into speech. */
const LOW_PASS_HZ = 9000;
/** A fourth-order Butterworth filter. Web Audio takes a low-pass filter's Q in decibels. */
const LOW_PASS_Q = [-5.33, 2.32];

/**
 * @param {(chunk: Int16Array) => void} onChunk
 * @param {() => void} onLost It was unplugged, or its permission was withdrawn.
 * @returns {Promise<() => void>} What closes it.
 */
export async function openMicrophone(onChunk, onLost) {
  const stream = await navigator.mediaDevices.getUserMedia({
    // The daemon scores levels itself, and gain control would lift the room's noise in pauses.
    audio: { channelCount: 1, echoCancellation: true, autoGainControl: false },
  });
  // At the device's own rate, as some browsers refuse a microphone at any other.
  const context = new AudioContext();
  const close = () => {
    for (const track of stream.getTracks()) track.stop();
    void context.close();
  };
  try {
    await context.audioWorklet.addModule(new URL("capture-worklet.js", import.meta.url));
    const capture = new AudioWorkletNode(context, "capture", {
      numberOfOutputs: 0,
      channelCount: 1,
      channelCountMode: "explicit",
    });
    capture.port.onmessage = ({ data }) => onChunk(data);
    /** @type {AudioNode} */
    let node = context.createMediaStreamSource(stream);
    const frequency = Math.min(LOW_PASS_HZ, context.sampleRate / 2);
    for (const Q of LOW_PASS_Q)
      node = node.connect(new BiquadFilterNode(context, { frequency, Q }));
    node.connect(capture);
    for (const track of stream.getTracks()) track.onended = onLost;
    void context.resume();
  } catch (error) {
    close();
    throw error;
  }
  return close;
}

/**
 * @param {Int16Array} chunk
 * @returns {number} Decibels relative to full scale.
 */
export function levelOf(chunk) {
  const energy = chunk.reduce((sum, sample) => sum + (sample / 32_768) ** 2, 0);
  return 10 * Math.log10(energy / chunk.length);
}
