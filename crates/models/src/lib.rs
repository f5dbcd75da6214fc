//! Internal to Riposte: the model catalogue, store and importer. No stability promise.

mod catalogue;
mod checksum;
mod error;
mod hub;
mod import;
mod own_files;
mod profile;
mod store;
#[cfg(test)]
mod tests;
mod voices;

pub use catalogue::{Entry, Kind, Source, catalogue, find, kind_of, next_down};
pub use error::ModelError;
pub use hub::Hub;
pub use import::Quantization;
pub use own_files::resolve_path;
pub use profile::{Hardware, ModelPair, Profile, ladder, profile, profiles};
pub use store::{Bundle, Installed, Item, Store, is_bundle};
pub use voices::{KOKORO, KOKORO_VOICES, PiperVoice, model_card, voice_for};

/// How far one step of a pull or an import has come. A new label starts a new step.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// The step, such as "downloading model.safetensors" or "converting".
    pub label: &'a str,
    /// Bytes done. It falls back when a download has to start again.
    pub done: u64,
    /// Bytes in all, or 0 when the step has no measure.
    pub total: u64,
}
