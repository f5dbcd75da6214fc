//! Starts llama.cpp and its ggml once for the whole process.
#![allow(unsafe_code)]

use std::sync::OnceLock;

use llama_cpp_2::LlamaBackendDeviceType;
use llama_cpp_2::llama_backend::LlamaBackend;

/// The process's llama.cpp backend. Call this before touching ggml in any other way.
///
/// # Panics
/// If [`cpu::check`](crate::cpu::check) fails.
pub fn llama_backend() -> &'static LlamaBackend {
    static BACKEND: OnceLock<LlamaBackend> = OnceLock::new();
    BACKEND.get_or_init(|| {
        crate::cpu::check().unwrap_or_else(|error| panic!("{error}"));
        let backend = LlamaBackend::init().expect("only this function starts llama.cpp");
        // SAFETY: every other user of ggml is waiting for this function.
        unsafe { crate::repacking::withdraw_amx() };
        backend
    })
}

pub struct Gpu {
    pub name: String,
    /// All that it has, not what is free now.
    pub memory_bytes: u64,
}

/// The first GPU that this build can use, if there is one.
pub fn gpu() -> Option<Gpu> {
    llama_backend();
    llama_cpp_2::list_llama_ggml_backend_devices()
        .into_iter()
        .find(|device| {
            matches!(
                device.device_type,
                LlamaBackendDeviceType::Gpu | LlamaBackendDeviceType::IntegratedGpu
            )
        })
        .map(|device| Gpu { name: device.description, memory_bytes: device.memory_total as u64 })
}
