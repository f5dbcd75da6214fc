//! AVX2 kernels for the two operations that take most of a reply's time.
//!
//! ggml's scheduler shows each node to a callback just before it runs a graph. [`substitute`] turns
//! the nodes that it has a kernel for into custom operations, in llama.cpp's graphs as in our own.
//! Any other node, and any other CPU, gets ggml's kernels.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod attention;
#[cfg(target_arch = "x86_64")]
mod nodes;
#[cfg(target_arch = "x86_64")]
mod product;
#[cfg(all(test, target_arch = "x86_64"))]
mod tests;
#[cfg(target_arch = "x86_64")]
mod vector;

/// The callback for a scheduler that has no GPU, if this CPU has a use for one.
pub(crate) fn substitute() -> llama_cpp_sys_2::ggml_backend_sched_eval_callback {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("f16c")
    {
        return Some(nodes::visit);
    }
    None
}
