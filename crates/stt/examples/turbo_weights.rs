//! Writes a model of large-v3-turbo's shape, filled with noise, for timing the engines on a machine
//! that lacks the real one. Its text is nonsense and never ends, so each call decodes until its
//! token budget runs out or it loops and, unless it is partial, is retried at the full window.
//!
//! `cargo run --release -p riposte-stt --example turbo_weights -- q4_0|q5_0 FILE`

#[path = "../tests/engines/generated.rs"]
mod generated;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (quantization, file) = match &arguments[..] {
        [kind, file] if kind == "q4_0" => (generated::Q4_0, file),
        [kind, file] if kind == "q5_0" => (generated::Q5_0, file),
        _ => bail!("usage: turbo_weights q4_0|q5_0 FILE"),
    };
    let turbo = generated::Sizes {
        tokens: 51_866,
        mels: 128,
        width: 1280,
        encoder_layers: 32,
        decoder_layers: 4,
    };
    Ok(generated::write(file.as_ref(), turbo, quantization)?)
}
