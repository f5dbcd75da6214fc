//! Internal to Riposte: models, fakes, speech and noise for tests. Whatever is missing panics.

pub mod fakes;
pub mod http;
pub mod pulse;

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use riposte_os::paths::{cache_dir, models_dir};

/// The rate of all audio made here, in hertz.
pub const RATE: u32 = 16_000;
/// Only a fault makes a test wait this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

#[track_caller]
pub fn wait_until(mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// The model store that `scripts/test` fills.
pub fn model_store() -> PathBuf {
    models_dir().expect("HOME is set")
}

/// A file of an installed model.
pub fn model_file(id: &str, file: &str) -> PathBuf {
    let path = model_store().join(id).join(file);
    assert!(path.exists(), "{} is missing: run scripts/test, which fetches it", path.display());
    path
}

/// The file of one of Kokoro's voices, such as `af_heart`.
pub fn kokoro_voice(name: &str) -> PathBuf {
    let path = cache_dir().expect("HOME is set").join(format!("kokoro-voices/{name}.bin"));
    assert!(path.exists(), "{} is missing: run scripts/test, which fetches it", path.display());
    path
}

/// The installed ONNX Runtime library.
pub fn onnx_runtime() -> PathBuf {
    model_file("onnxruntime", &format!("libonnxruntime{}", std::env::consts::DLL_SUFFIX))
}

/// A program that is the MCP project's own time server. Its tools are `get_current_time`, which
/// takes a `timezone` such as `Asia/Tokyo`, and `convert_time`.
pub fn mcp_time_server() -> PathBuf {
    let path = cache_dir().expect("HOME is set").join("mcp-server-time/run");
    assert!(path.exists(), "{} is missing: run scripts/test, which installs it", path.display());
    path
}

/// `text` in espeak-ng's American voice, with no quiet before or after it.
pub fn speech(text: &str) -> Vec<f32> {
    speech_in("en-us", text)
}

/// `text` in one of espeak-ng's voices, with no quiet before or after it.
pub fn speech_in(voice: &str, text: &str) -> Vec<f32> {
    let spoken = pipe(
        Command::new("espeak-ng").args(["-v", voice, "-s", "150", "--stdout"]),
        text.as_bytes(),
    );
    let resample = ["-V1", "-D", "-t", "wav", "-", "-t", "f32", "-r", "16000", "-", "gain", "-3"];
    let raw = pipe(Command::new("sox").args(resample), &spoken);
    trimmed(&floats(&raw)).to_vec()
}

/// `samples` sped up or slowed down to last `seconds`, at the same pitch.
pub fn lasting(samples: &[f32], seconds: f32) -> Vec<f32> {
    let tempo = (samples.len() as f32 / RATE as f32 / seconds).to_string();
    floats(&pipe(
        Command::new("sox")
            .args(["-V1", "-t", "wav", "-", "-t", "f32", "-", "tempo", "-s", &tempo]),
        &wav(samples),
    ))
}

/// `samples` without the near-silence at either end.
pub fn trimmed(samples: &[f32]) -> &[f32] {
    let audible = |sample: &f32| sample.abs() > 0.005;
    match (samples.iter().position(audible), samples.iter().rposition(audible)) {
        (Some(first), Some(last)) => &samples[first..=last],
        _ => &[],
    }
}

/// Digital silence.
pub fn silence(seconds: f32) -> Vec<f32> {
    vec![0.0; (seconds * RATE as f32) as usize]
}

/// Seeded pink noise whose RMS level is `dbfs`.
pub fn pink_noise(seconds: f32, dbfs: f32) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(7);
    // One random value per octave, each redrawn half as often as the one before.
    let mut octaves = [0.0f32; 10];
    let mut noise = silence(seconds);
    for (index, sample) in noise.iter_mut().enumerate() {
        octaves[(index.trailing_zeros() as usize).min(9)] = random.f32() - 0.5;
        *sample = octaves.iter().sum();
    }
    let gain = 10f32.powf(dbfs / 20.0) / rms(&noise);
    noise.iter().map(|sample| sample * gain).collect()
}

/// The root mean square of `samples`.
pub fn rms(samples: &[f32]) -> f32 {
    (samples.iter().map(|sample| sample * sample).sum::<f32>() / samples.len().max(1) as f32).sqrt()
}

/// The largest magnitude among `samples`.
pub fn peak(samples: &[f32]) -> f32 {
    samples.iter().fold(0.0, |peak, sample| sample.abs().max(peak))
}

/// `samples` as the bytes of a mono 16-bit WAV file.
pub fn wav(samples: &[f32]) -> Vec<u8> {
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: RATE,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut bytes = Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut bytes, spec).expect("writing to memory");
    for sample in samples {
        writer.write_sample((sample * 32767.0) as i16).expect("writing to memory");
    }
    writer.finalize().expect("writing to memory");
    bytes.into_inner()
}

/// Converts `input` to `output` with ffmpeg's `options`, which have a space between each.
pub fn ffmpeg(input: &Path, options: &str, output: &Path) {
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args(["-nostdin", "-v", "error", "-y", "-i"]).arg(input);
    pipe(ffmpeg.args(options.split(' ')).arg(output), &[]);
}

fn floats(raw: &[u8]) -> Vec<f32> {
    raw.as_chunks().0.iter().map(|bytes| f32::from_ne_bytes(*bytes)).collect()
}

fn pipe(command: &mut Command, input: &[u8]) -> Vec<u8> {
    let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = started.unwrap_or_else(|error| {
        panic!("{command:?}: {error}: run scripts/test, which installs it")
    });
    let mut stdin = child.stdin.take().expect("stdin is piped");
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().expect("the child was started")
    });
    assert!(output.status.success(), "{command:?} failed");
    output.stdout
}
