//! Sets of models that suit a class of machine.

/// A catalogue id for each stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Profile {
    pub name: &'static str,
    pub stt: &'static str,
    pub llm: &'static str,
    pub voice: &'static str,
    /// Whether soft sounds mark the wake phrase and a slow reply, unless the config says otherwise.
    pub has_cues: bool,
    /// Its models are never swapped for others, and `auto` never stands for it.
    pub is_fixed: bool,
}

/// What limits the models that `auto` tries.
#[derive(Clone, Copy, Debug)]
pub struct Hardware {
    /// Installed memory, not what is free now.
    pub memory_bytes: u64,
    /// The memory of a GPU that this build can use here.
    pub gpu_memory_bytes: Option<u64>,
}

/// A recogniser and a language model that `auto` may choose together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ModelPair {
    pub stt: &'static str,
    pub llm: &'static str,
    /// The least installed memory that holds both, clients' caches and a reload.
    memory_bytes: u64,
    /// The least memory of the GPU that it needs, or zero.
    gpu_memory_bytes: u64,
    /// Multiplications a second. On a slower CPU, the recogniser is not worth its download.
    pub least_product_rate: f64,
    /// False for a model that has never been measured, which is used only if it is in the store.
    pub is_fetched: bool,
    /// What lies below is so much worse that this one may be slower than usual.
    pub is_basic: bool,
}

const TURBO: &str = "whisper-large-v3-turbo";
/// At this rate, the pass that ends a turn takes turbo about 180 ms.
const TURBO_PRODUCT_RATE: f64 = 550e9;
const VOICE: &str = "en_US-ljspeech-medium";
/// A machine sold with 4, 6 or 8 GB reports less, after firmware and graphics take their share.
const SOLD_AS_4_GB: u64 = 3 << 30;
const SOLD_AS_6_GB: u64 = 5 << 30;
const SOLD_AS_8_GB: u64 = 6 << 30;

const fn of(name: &'static str, stt: &'static str, llm: &'static str) -> Profile {
    Profile { name, stt, llm, voice: VOICE, has_cues: true, is_fixed: false }
}

const PROFILES: &[Profile] = &[
    // For benchmarks, which must compare like with like and take the first sound for the reply.
    Profile { has_cues: false, is_fixed: true, ..of("reference", "whisper-base", "smollm2-135m") },
    of("lite", "whisper-base", "smollm2-360m"),
    of("edge", "whisper-base", "qwen3-0.6b"),
    of("standard", "whisper-small", "smollm2-1.7b"),
    of("desktop", "whisper-small", "qwen3-1.7b"),
    of("turbo", TURBO, "qwen3.5-4b"),
];

const fn pair(stt: &'static str, llm: &'static str, memory_bytes: u64) -> ModelPair {
    ModelPair {
        stt,
        llm,
        memory_bytes,
        gpu_memory_bytes: 0,
        least_product_rate: 0.0,
        is_fetched: true,
        is_basic: false,
    }
}

/// Best first, for the reasons in docs/performance.md.
const LADDER: &[ModelPair] = &[
    ModelPair { gpu_memory_bytes: SOLD_AS_6_GB, ..pair(TURBO, "qwen3.5-4b", SOLD_AS_8_GB) },
    ModelPair {
        least_product_rate: TURBO_PRODUCT_RATE,
        ..pair(TURBO, "smollm2-1.7b", SOLD_AS_8_GB)
    },
    pair("whisper-small", "smollm2-1.7b", SOLD_AS_8_GB),
    ModelPair { is_fetched: false, ..pair("whisper-small", "qwen3-1.7b", SOLD_AS_8_GB) },
    pair("whisper-base", "smollm2-1.7b", SOLD_AS_8_GB),
    pair("whisper-small", "smollm2-360m", SOLD_AS_4_GB),
    ModelPair { is_basic: true, ..pair("whisper-base", "smollm2-360m", 0) },
    ModelPair {
        is_basic: true,
        is_fetched: false,
        ..pair("whisper-base", "qwen3-0.6b", SOLD_AS_4_GB)
    },
    ModelPair { is_basic: true, ..pair("whisper-base", "smollm2-135m", 0) },
    ModelPair { is_basic: true, ..pair("whisper-tiny", "smollm2-135m", 0) },
];

/// Every profile, lightest first.
pub fn profiles() -> &'static [Profile] {
    PROFILES
}

/// The profile called `name`.
pub fn profile(name: &str) -> Option<&'static Profile> {
    profiles().iter().find(|profile| profile.name == name)
}

/// The pairs that `hardware` can hold, best first. Never empty.
pub fn ladder(hardware: Hardware) -> Vec<ModelPair> {
    let fits = |pair: &&ModelPair| {
        pair.memory_bytes <= hardware.memory_bytes
            && pair.gpu_memory_bytes <= hardware.gpu_memory_bytes.unwrap_or(0)
    };
    LADDER.iter().filter(fits).copied().collect()
}

impl ModelPair {
    /// The profile with these models, which is called `auto` if no other has them.
    pub fn profile(&self) -> Profile {
        let named = profiles().iter().find(|it| it.stt == self.stt && it.llm == self.llm);
        let named = named.filter(|profile| !profile.is_fixed);
        named.copied().unwrap_or(of("auto", self.stt, self.llm))
    }
}
