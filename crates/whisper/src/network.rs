//! whisper.cpp's encoder and decoder, one step at a time.

use std::ffi::c_void;
use std::path::Path;

use whisper_rs::{
    FullParams, SamplingStrategy, WhisperContext, WhisperContextParameters, WhisperState,
    WhisperSysContext, WhisperSysState,
};

/// whisper.cpp ignores audio under 100 ms, and reads out of bounds under 201 samples.
const MIN_SAMPLES: usize = 16_000;

/// A loaded model, and what it last encoded.
pub struct Network {
    state: WhisperState,
    threads: usize,
    text_positions: usize,
}

impl Network {
    pub fn load(model: &Path, threads: usize, gpu: bool) -> Result<Self, String> {
        // Its flash attention pads the window to 256 positions with no mask, so after a longer
        // request it would attend to that request's leftovers.
        let parameters =
            WhisperContextParameters { use_gpu: gpu, flash_attn: false, ..Default::default() };
        let context = WhisperContext::new_with_params(model, parameters)
            .map_err(|_| "whisper.cpp could not load the model")?;
        let state = context.create_state().map_err(|_| "whisper.cpp ran out of memory")?;
        Ok(Self { state, threads: threads.max(1), text_positions: context.n_text_ctx() as usize })
    }

    pub fn encode(&mut self, mut audio: Vec<f32>, positions: u32) -> Result<(), String> {
        audio.resize(audio.len().max(MIN_SAMPLES), 0.0);
        self.prepare(&audio, positions)?;
        self.state.encode(0, self.threads).map_err(|error| error.to_string())
    }

    pub fn decode(&mut self, tokens: &[i32], past: usize) -> Result<Vec<f32>, String> {
        let known = |token| (0..self.state.n_vocab()).contains(token);
        let fits = past + tokens.len() <= self.text_positions && tokens.iter().all(known);
        let (last, before) = tokens.split_last().filter(|_| fits).ok_or("tokens out of range")?;
        // whisper.cpp fills only a batch's last row of logits and whisper-rs reads only its first,
        // so the token that matters goes alone.
        if !before.is_empty() {
            self.state.decode(before, past, self.threads).map_err(|error| error.to_string())?;
        }
        self.state
            .decode(&[*last], past + before.len(), self.threads)
            .and_then(|()| self.state.get_logits().map(<[f32]>::to_vec))
            .map_err(|error| error.to_string())
    }

    /// Computes the spectrogram and sets the window. Only `full` can do the latter, so it is
    /// started and then stopped just before its encoder.
    #[allow(unsafe_code)]
    fn prepare(&mut self, audio: &[f32], positions: u32) -> Result<(), String> {
        extern "C" fn stop(
            _: *mut WhisperSysContext,
            _: *mut WhisperSysState,
            _: *mut c_void,
        ) -> bool {
            false
        }
        let mut parameters = FullParams::new(SamplingStrategy::Greedy { best_of: 1 });
        parameters.set_n_threads(self.threads as i32);
        parameters.set_audio_ctx(positions as i32);
        // SAFETY: the callback touches none of its arguments.
        unsafe { parameters.set_start_encoder_callback(Some(stop)) };
        self.state.full(parameters, audio).map_err(|error| error.to_string())
    }
}
