//! The kinds of buffer that rearrange a matrix for the CPU's fastest kernels.
#![allow(unsafe_code)]

use std::ffi::CStr;

use llama_cpp_sys_2 as sys;

use crate::pool::cpu_function;

type Kind = sys::ggml_backend_buffer_type_t;

/// Best first. The backend must have been started.
pub(crate) fn kinds() -> Vec<Kind> {
    let Some(list) = shared_list() else { return Vec::new() };
    // SAFETY: the list ends with a null, and is not written once the backend has started.
    unsafe { (0..).map(|i| *list.add(i)).take_while(|kind| !kind.is_null()).collect() }
}

/// Takes Intel's AMX off the list, which llama.cpp chooses from too. GCC 12 optimises away most of
/// ggml's tile configuration, so a source build's first product on such a CPU would die of SIGILL.
///
/// # Safety
/// Nothing else may be using ggml.
pub(crate) unsafe fn withdraw_amx() {
    let Some(list) = shared_list() else { return };
    let kept = kinds().into_iter().filter(|&kind| name(kind) != c"AMX");
    for (i, kind) in kept.chain([std::ptr::null_mut()]).enumerate() {
        // SAFETY: the list is a mutable vector's contents, and does not get longer.
        unsafe { list.add(i).write(kind) }
    }
}

/// The same list on every call, ending with a null.
fn shared_list() -> Option<*mut Kind> {
    type List = unsafe extern "C" fn(sys::ggml_backend_dev_t) -> *mut Kind;
    // SAFETY: the type is the one in ggml-backend.h, and the CPU backend ignores the argument.
    unsafe {
        Some(cpu_function::<List>(c"ggml_backend_dev_get_extra_bufts")?(std::ptr::null_mut()))
    }
}

fn name(kind: Kind) -> &'static CStr {
    // SAFETY: these kinds are statics, and their names are literals.
    unsafe { CStr::from_ptr(sys::ggml_backend_buft_name(kind)) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn weights_are_repacked_in_one_way_whether_or_not_the_cpu_has_amx() {
        crate::llama_backend();
        assert_eq!(Vec::from_iter(super::kinds().into_iter().map(super::name)), [c"CPU_REPACK"]);
    }
}
