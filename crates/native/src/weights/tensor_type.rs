//! ggml's storage types, and encoding rows of floats as them.
#![allow(unsafe_code)]

use llama_cpp_sys_2 as sys;

/// How a tensor's values are stored. The numbers are ggml's, and are written into model files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TensorType {
    F32 = 0,
    F16 = 1,
    Q4_0 = 2,
    Q5_0 = 6,
    Q8_0 = 8,
    Q6K = 14,
}

impl TensorType {
    /// Whether rows of `row_len` values divide into this type's blocks.
    pub fn fits(self, row_len: usize) -> bool {
        // SAFETY: a table look-up by a valid type.
        let block_len = unsafe { sys::ggml_blck_size(self as sys::ggml_type) };
        row_len > 0 && row_len.is_multiple_of(block_len as usize)
    }

    /// The bytes in one row.
    ///
    /// # Panics
    /// If the row does not [fit](Self::fits).
    pub fn row_bytes(self, row_len: usize) -> usize {
        assert!(self.fits(row_len), "rows of {row_len} values cannot be stored as {self:?}");
        // SAFETY: the type is valid and the row is whole blocks, which is all that ggml asserts.
        unsafe { sys::ggml_row_size(self as sys::ggml_type, row_len as i64) }
    }

    /// Encodes `values` with ggml's own quantizer.
    ///
    /// # Panics
    /// Unless `values` is finite and is whole rows that [fit](Self::fits).
    pub fn encode(self, values: &[f32], row_len: usize) -> Vec<u8> {
        let row_bytes = self.row_bytes(row_len);
        assert!(values.len().is_multiple_of(row_len), "a row is cut short");
        assert!(
            values.iter().all(|value| value.is_finite()),
            "ggml cannot quantize a value that is not finite"
        );
        crate::llama_backend();
        let rows = values.len() / row_len;
        let bytes = rows * row_bytes;
        // Words rather than bytes, because ggml writes blocks with 16- and 32-bit fields.
        let mut words = vec![0u32; bytes.div_ceil(4)];
        // SAFETY: `values` holds `rows` rows, and `words` is aligned and has room for as many encoded
        // ones. None of these types needs an importance matrix, so that pointer may be null.
        unsafe {
            sys::ggml_quantize_chunk(
                self as sys::ggml_type,
                values.as_ptr(),
                words.as_mut_ptr().cast(),
                0,
                rows as i64,
                row_len as i64,
                std::ptr::null(),
            );
        }
        let mut encoded: Vec<u8> = words.into_iter().flat_map(u32::to_ne_bytes).collect();
        encoded.truncate(bytes);
        encoded
    }
}
