//! Whether this CPU can run this build, and with which of ggml's kernels.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::sync::LazyLock;

use llama_cpp_sys_2 as sys;

use crate::pool::cpu_function;

/// Why the models cannot run here.
#[derive(Clone, Debug, thiserror::Error)]
pub enum CpuError {
    /// The kernels would die of an illegal instruction.
    #[error(
        "this CPU has no {0}, which this build of Riposte needs; build Riposte on this machine with \
         scripts/run or, in a virtual machine, pass the host's CPU type through"
    )]
    Lacks(String),
    /// A package's plug-ins are not beside its program.
    #[error("none of the libggml-cpu libraries in {0} can be loaded; install the package again")]
    NoKernels(String),
}

/// Gets the kernels ready, or says why they cannot run. Call it before loading any model.
pub fn check() -> Result<(), CpuError> {
    static CHECKED: LazyLock<Result<(), CpuError>> = LazyLock::new(|| {
        llama_cpp_2::send_logs_to_tracing(llama_cpp_2::LogOptions::default());
        match lacking(&needed())[..] {
            [] => load_kernels(),
            ref names => Err(CpuError::Lacks(names.join(", "))),
        }
    });
    CHECKED.clone()
}

/// What a package's whisper.cpp helper, which is built for AVX2 on x86, needs and this CPU lacks.
pub fn lacking_for_helper() -> Vec<&'static str> {
    if cfg!(feature = "portable") { lacking(&["AVX2", "BMI2", "F16C", "FMA"]) } else { Vec::new() }
}

/// The features of the kernels in use, by ggml's names, such as `AVX2` or `DOTPROD`.
pub fn kernel_features() -> Vec<String> {
    type Features = unsafe extern "C" fn(sys::ggml_backend_reg_t) -> *mut sys::ggml_backend_feature;
    crate::llama_backend();
    let mut names = Vec::new();
    // SAFETY: the type is the one in ggml-backend.h. The CPU backend ignores the argument, and
    // returns a static list that ends with a null name.
    unsafe {
        if let Some(features) = cpu_function::<Features>(c"ggml_backend_get_features") {
            let mut feature = features(std::ptr::null_mut());
            while !(*feature).name.is_null() {
                names.push(CStr::from_ptr((*feature).name).to_string_lossy().into_owned());
                feature = feature.add(1);
            }
        }
    }
    // Built, but withdrawn when the backend starts.
    names.retain(|name| !name.starts_with("AMX"));
    names
}

/// The plainest plug-in that scripts/package builds.
#[cfg(feature = "portable")]
fn needed() -> Vec<&'static str> {
    vec!["SSE4.2"]
}

/// Without `target-cpu=native`, llama.cpp's build assumes AVX2 whatever the machine.
#[cfg(not(feature = "portable"))]
fn needed() -> Vec<&'static str> {
    // SAFETY: each returns a constant.
    let built_for = unsafe {
        [
            ("AVX2", sys::ggml_cpu_has_avx2()),
            ("BMI2", sys::ggml_cpu_has_bmi2()),
            ("F16C", sys::ggml_cpu_has_f16c()),
            ("FMA", sys::ggml_cpu_has_fma()),
        ]
    };
    built_for.into_iter().filter(|&(_, used)| used != 0).map(|(name, _)| name).collect()
}

#[cfg(target_arch = "x86_64")]
fn lacking(needed: &[&str]) -> Vec<&'static str> {
    let features = [
        ("SSE4.2", is_x86_feature_detected!("sse4.2")),
        ("AVX2", is_x86_feature_detected!("avx2")),
        ("BMI2", is_x86_feature_detected!("bmi2")),
        ("F16C", is_x86_feature_detected!("f16c")),
        ("FMA", is_x86_feature_detected!("fma")),
    ];
    let absent = features.into_iter().filter(|&(_, present)| !present);
    absent.map(|(name, _)| name).filter(|name| needed.contains(name)).collect()
}

/// Arm's plainest kernels run on every 64-bit Arm CPU.
#[cfg(not(target_arch = "x86_64"))]
fn lacking(_: &[&str]) -> Vec<&'static str> {
    Vec::new()
}

/// Left to itself, llama.cpp would also load libraries from the working folder.
fn load_kernels() -> Result<(), CpuError> {
    if !cfg!(feature = "portable") {
        return Ok(());
    }
    let folder = riposte_os::process::program_folder();
    let no_kernels =
        || CpuError::NoKernels(folder.clone().unwrap_or_default().display().to_string());
    let path = folder.as_deref().map(|folder| folder.as_os_str().as_encoded_bytes());
    let path = path.and_then(|path| std::ffi::CString::new(path).ok()).ok_or_else(no_kernels)?;
    // SAFETY: the path outlives the call, and nothing else uses ggml's registry before `check` ends.
    let device = unsafe {
        sys::ggml_backend_load_all_from_path(path.as_ptr());
        sys::ggml_backend_dev_by_type(sys::GGML_BACKEND_DEVICE_TYPE_CPU)
    };
    if device.is_null() { Err(no_kernels()) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_kernels_load_and_name_their_vector_instructions() {
        super::check().unwrap();
        let features = super::kernel_features();
        assert!(features.iter().any(|name| name == "SSSE3" || name == "NEON"), "{features:?}");
    }
}
