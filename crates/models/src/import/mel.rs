//! Whisper's mel filter bank, for checkpoints that do not carry it.

/// Frequency bins of Whisper's 400-sample transform.
pub(super) const BINS: usize = 201;
const NYQUIST_HZ: f64 = 8000.0;

/// Slaney's scale is linear up to 1 kHz, which is 15 mels, and then rises by a factor of 6.4 every 27 mels.
const KNEE_HZ: f64 = 1000.0;
const KNEE_MEL: f64 = 15.0;

/// `count` rows of [`BINS`] weights: triangles of equal area, evenly spaced on Slaney's scale.
pub(super) fn filters(count: usize) -> Vec<f32> {
    let log_step = 6.4f64.ln() / 27.0;
    let top_mel = KNEE_MEL + (NYQUIST_HZ / KNEE_HZ).ln() / log_step;
    let edge_hz = |index: usize| match top_mel * index as f64 / (count + 1) as f64 {
        mel @ ..KNEE_MEL => KNEE_HZ * mel / KNEE_MEL,
        mel => KNEE_HZ * ((mel - KNEE_MEL) * log_step).exp(),
    };
    let triangle = |filter: usize| {
        let [low, peak, high] = [filter, filter + 1, filter + 2].map(edge_hz);
        (0..BINS).map(move |bin| {
            let hz = NYQUIST_HZ * bin as f64 / (BINS - 1) as f64;
            let height = ((hz - low) / (peak - low)).min((high - hz) / (high - peak)).max(0.0);
            (height * 2.0 / (high - low)) as f32
        })
    };
    (0..count).flat_map(triangle).collect()
}
