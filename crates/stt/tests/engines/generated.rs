//! Whisper model files of any shape, filled with seeded noise.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// What tells one Whisper from another.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub tokens: usize,
    pub mels: usize,
    pub width: usize,
    pub encoder_layers: usize,
    pub decoder_layers: usize,
}

/// How the matrices are stored: ggml's number for the type, the header's, and the bytes of
/// quantized values in a block of 32.
#[derive(Clone, Copy)]
pub struct Quantization(usize, usize, usize);

pub const Q4_0: Quantization = Quantization(2, 2002, 16);
pub const Q5_0: Quantization = Quantization(6, 2008, 20);

pub fn write(path: &Path, sizes: Sizes, quantization: Quantization) -> io::Result<()> {
    let Sizes { tokens, mels, width, encoder_layers, decoder_layers } = sizes;
    let (file, random) = (BufWriter::new(File::create(path)?), fastrand::Rng::with_seed(1));
    let mut out = Writer { file, random, quantization };
    out.numbers(&[0x6767_6d6c, tokens, 1500, width, width / 64, encoder_layers])?;
    out.numbers(&[448, width, width / 64, decoder_layers, mels, quantization.1, mels, 201])?;
    for (band, bin) in (0..mels).flat_map(|band| (0..201).map(move |bin| (band, bin))) {
        let weight = if bin == band * 200 / mels { 0.02f32 } else { 0.0 };
        out.file.write_all(&weight.to_le_bytes())?;
    }
    let pieces = if tokens == 51_864 { 50_256 } else { 50_257 };
    out.numbers(&[pieces])?;
    for piece in (0..pieces).map(|token| format!(" w{token}")) {
        out.numbers(&[piece.len()])?;
        out.file.write_all(piece.as_bytes())?;
    }

    out.floats("encoder.positional_embedding", &[width, 1500], 0.0, 0.5)?;
    out.floats("decoder.positional_embedding", &[width, 448], 0.0, 4.0)?;
    out.matrix("decoder.token_embedding", width, tokens)?;
    for (name, channels) in [("encoder.conv1", mels), ("encoder.conv2", width)] {
        out.start(&format!("{name}.weight"), &[3, channels, width], 1)?;
        for _ in 0..3 * channels * width {
            // Halves of either sign, between 1/16 and 1/8.
            out.file.write_all(&(out.random.u16(..) & 0x83FF | 0x2C00).to_le_bytes())?;
        }
        out.floats(&format!("{name}.bias"), &[1, width], 0.0, 0.5)?;
    }
    out.norm("encoder.ln_post", width)?;
    out.norm("decoder.ln", width)?;
    for layer in 0..encoder_layers {
        out.block(&format!("encoder.blocks.{layer}"), &["attn"], width)?;
    }
    for layer in 0..decoder_layers {
        out.block(&format!("decoder.blocks.{layer}"), &["attn", "cross_attn"], width)?;
    }
    out.file.flush()
}

struct Writer {
    file: BufWriter<File>,
    random: fastrand::Rng,
    quantization: Quantization,
}

impl Writer {
    fn block(&mut self, name: &str, attentions: &[&str], width: usize) -> io::Result<()> {
        for attention in attentions {
            self.norm(&format!("{name}.{attention}_ln"), width)?;
            self.matrix(&format!("{name}.{attention}.key"), width, width)?;
            for part in ["query", "value", "out"] {
                self.linear(&format!("{name}.{attention}.{part}"), width, width)?;
            }
        }
        self.norm(&format!("{name}.mlp_ln"), width)?;
        self.linear(&format!("{name}.mlp.0"), width, 4 * width)?;
        self.linear(&format!("{name}.mlp.2"), 4 * width, width)
    }

    fn norm(&mut self, name: &str, width: usize) -> io::Result<()> {
        self.floats(&format!("{name}.weight"), &[width], 1.0, 0.2)?;
        self.floats(&format!("{name}.bias"), &[width], 0.0, 0.2)
    }

    fn linear(&mut self, name: &str, inputs: usize, outputs: usize) -> io::Result<()> {
        self.matrix(name, inputs, outputs)?;
        self.floats(&format!("{name}.bias"), &[outputs], 0.0, 0.2)
    }

    fn matrix(&mut self, name: &str, columns: usize, rows: usize) -> io::Result<()> {
        let Quantization(type_id, _, value_bytes) = self.quantization;
        self.start(&format!("{name}.weight"), &[columns, rows], type_id)?;
        let mut block = vec![0; 2 + value_bytes];
        for _ in 0..columns * rows / 32 {
            self.random.fill(&mut block);
            // The block's scale: a half of either sign, between 1/128 and 1/64.
            block[1] = block[1] & 0x83 | 0x20;
            self.file.write_all(&block)?;
        }
        Ok(())
    }

    fn floats(&mut self, name: &str, shape: &[usize], mean: f32, spread: f32) -> io::Result<()> {
        self.start(name, shape, 0)?;
        (0..shape.iter().product()).try_for_each(|_: usize| {
            self.file.write_all(&(mean + spread * (self.random.f32() - 0.5)).to_le_bytes())
        })
    }

    fn start(&mut self, name: &str, shape: &[usize], type_id: usize) -> io::Result<()> {
        self.numbers(&[&[shape.len(), name.len(), type_id], shape].concat())?;
        self.file.write_all(name.as_bytes())
    }

    fn numbers(&mut self, numbers: &[usize]) -> io::Result<()> {
        numbers.iter().try_for_each(|&number| self.file.write_all(&(number as u32).to_le_bytes()))
    }
}
