//! Internal to Riposte: devices, rings, resampling, echo cancelling and audio files.
//! No stability promise.
//!
//! Each direction is a pair joined by a ring: `Recorder` and `Reader` in, `Player` and `Renderer`
//! out. They know nothing of cpal and take time as an argument. `device` drives them from a sound
//! card, which it keeps open, and `paced` from the clock. The renderer also keeps what it `played`, from which `echo`
//! cleans the microphone and `room` simulates one.

mod clock;
mod conditioned;
mod device;
mod ducking;
mod echo;
mod enhancer;
mod error;
mod file;
mod input;
mod paced;
mod played;
mod player;
mod renderer;
mod resample;
mod room;
mod system;
mod track;
mod wav;

pub use conditioned::{Conditioned, Conditioning};
pub use device::{DeviceInfo, DeviceOptions, Direction, Health, Microphone, Speaker, list_devices};
pub use ducking::Ducker;
pub use error::AudioError;
pub use file::AudioFile;
pub use paced::{PacedInput, PacedOutput};
pub use played::Played;
pub use resample::{Resampler, resample};
pub use room::{Acoustics, Room, RoomMicrophone};
pub use system::point_to_pulse_cookie;
pub use wav::write_wav;

/// `sample` held to full scale, with silence in place of NaN and the infinities.
fn sanitized(sample: f32) -> f32 {
    if sample.is_finite() { sample.clamp(-1.0, 1.0) } else { 0.0 }
}

/// Signals shared by the unit tests.
#[cfg(test)]
mod signals {
    pub use riposte_testkit::peak;

    /// A 440 Hz sine at half scale.
    pub fn tone(samples: usize, rate: u32) -> Vec<f32> {
        let step = std::f64::consts::TAU * 440.0 / f64::from(rate);
        (0..samples).map(|index| 0.5 * (index as f64 * step).sin() as f32).collect()
    }
}
