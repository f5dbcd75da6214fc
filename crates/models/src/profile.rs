//! Sets of models that suit a class of machine.

/// A catalogue id for each stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Profile {
    pub name: &'static str,
    pub stt: &'static str,
    pub llm: &'static str,
    pub voice: &'static str,
}

/// What decides the profile.
#[derive(Clone, Copy, Debug)]
pub struct Hardware {
    pub cores: usize,
    /// Installed memory, not what is free now.
    pub memory_bytes: u64,
    /// Whether this build can use a GPU here.
    pub gpu: bool,
}

const VOICE: &str = "en_US-ljspeech-medium";
const REFERENCE: Profile =
    Profile { name: "reference", stt: "whisper-base", llm: "smollm2-135m", voice: VOICE };
const LITE: Profile =
    Profile { name: "lite", stt: "whisper-base", llm: "smollm2-360m", voice: VOICE };
const EDGE: Profile =
    Profile { name: "edge", stt: "whisper-base", llm: "qwen3-0.6b", voice: VOICE };
const DESKTOP: Profile =
    Profile { name: "desktop", stt: "whisper-small", llm: "qwen3-1.7b", voice: VOICE };
const TURBO: Profile =
    Profile { name: "turbo", stt: "whisper-large-v3-turbo", llm: "qwen3.5-4b", voice: VOICE };

/// Every profile, lightest first.
pub fn profiles() -> &'static [Profile] {
    &[REFERENCE, LITE, EDGE, DESKTOP, TURBO]
}

/// The profile called `name`.
pub fn profile(name: &str) -> Option<&'static Profile> {
    profiles().iter().find(|profile| profile.name == name)
}

/// The heaviest profile that `hardware` can be expected to run in real time.
///
/// Turbo's encoder does about 33 times the arithmetic of base's, so only a GPU gets it unasked.
pub fn pick_profile(hardware: Hardware) -> &'static Profile {
    // A machine sold with 4 or 8 GB reports less, after firmware and graphics take their share.
    const SOLD_AS_4_GB: u64 = 3 << 30;
    const SOLD_AS_8_GB: u64 = 6 << 30;
    match hardware {
        Hardware { gpu: true, memory_bytes: SOLD_AS_8_GB.., .. } => &TURBO,
        Hardware { cores: 8.., memory_bytes: SOLD_AS_8_GB.., .. } => &DESKTOP,
        Hardware { cores: 4.., memory_bytes: SOLD_AS_4_GB.., .. } => &EDGE,
        _ => &LITE,
    }
}
