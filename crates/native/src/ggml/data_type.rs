//! The element types of ggml's tensors.

use llama_cpp_sys_2 as sys;

/// A float, integer or block-quantized element type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataType(pub(super) sys::ggml_type);

impl DataType {
    pub const F32: Self = Self(sys::GGML_TYPE_F32);
    pub const F16: Self = Self(sys::GGML_TYPE_F16);
    pub const Q4_0: Self = Self(sys::GGML_TYPE_Q4_0);
    pub const Q8_0: Self = Self(sys::GGML_TYPE_Q8_0);
    pub const I32: Self = Self(sys::GGML_TYPE_I32);

    /// The type that model files number `id`, if it is one that weights are stored in.
    pub fn of_weights(id: u32) -> Option<Self> {
        // The two floats, Q4_0 and Q4_1, Q5_0 to Q8_0, and the K-quants.
        matches!(id, 0..=3 | 6..=8 | 10..=14).then_some(Self(id))
    }

    /// The size of a row of `length` elements, or `None` if that is not a whole number of blocks.
    pub fn row_bytes(self, length: usize) -> Option<usize> {
        // SAFETY: both look a valid type up in a constant table.
        let (block, bytes) = unsafe { (sys::ggml_blck_size(self.0), sys::ggml_type_size(self.0)) };
        length.is_multiple_of(block as usize).then(|| length / block as usize * bytes)
    }

    /// Little-endian `bytes` of this type as floats, or `None` unless it is F32 or F16.
    pub fn to_floats(self, bytes: &[u8]) -> Option<Vec<f32>> {
        // SAFETY: a pure function of a number.
        let widen = |half: &[u8; 2]| unsafe { sys::ggml_fp16_to_fp32(u16::from_le_bytes(*half)) };
        match self {
            Self::F32 => Some(bytes.as_chunks().0.iter().map(|b| f32::from_le_bytes(*b)).collect()),
            Self::F16 => Some(bytes.as_chunks().0.iter().map(widen).collect()),
            _ => None,
        }
    }

    /// The weights in `bytes` as floats, quantized or not. A last part of a block is left out.
    pub fn dequantize(self, bytes: &[u8]) -> Vec<f32> {
        // SAFETY: looks a valid type up in a constant table.
        let traits = unsafe { *sys::ggml_get_type_traits(self.0) };
        let Some(to_float) = traits.to_float else {
            return self.to_floats(bytes).unwrap_or_default();
        };
        let mut values = vec![0.0; bytes.len() / traits.type_size * traits.blck_size as usize];
        // Words rather than bytes, because blocks have 16- and 32-bit fields.
        let mut words = vec![0u32; bytes.len().div_ceil(4)];
        // SAFETY: `words` has room for the bytes, which hold a block for each block of `values`.
        unsafe {
            bytes.as_ptr().copy_to_nonoverlapping(words.as_mut_ptr().cast(), bytes.len());
            to_float(words.as_ptr().cast(), values.as_mut_ptr(), values.len() as i64);
        }
        values
    }
}
