//! The widest vector of floats that the program is built for, under one set of names.

#[cfg(target_feature = "avx512f")]
pub(super) use sixteen::*;

#[cfg(not(target_feature = "avx512f"))]
pub(super) use eight::*;

#[cfg(not(target_feature = "avx512f"))]
mod eight {
    use std::arch::x86_64::*;
    pub use std::arch::x86_64::{
        __m256 as Vector, _mm256_add_ps as add, _mm256_div_ps as divide,
        _mm256_fmadd_ps as multiply_add, _mm256_max_ps as larger, _mm256_mul_ps as multiply,
        _mm256_set1_ps as splat, _mm256_sub_ps as subtract,
    };

    pub(in crate::kernels) use crate::kernels::vector::{exp2, floats, load, load_halves};

    pub const LANES: usize = 8;
    /// Of queries at once. Each takes four registers for its sums.
    pub const MOST_VECTORS: usize = 3;

    /// Lane `i` is the sum of the lanes of `vectors[i]`.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn sums(vectors: [__m256; 8]) -> __m256 {
        let pair = |a, b| _mm256_add_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
        let quad = |a, b| {
            _mm256_add_ps(
                _mm256_shuffle_ps::<0b01_00_01_00>(a, b),
                _mm256_shuffle_ps::<0b11_10_11_10>(a, b),
            )
        };
        let [a, b, c, d, e, f, g, h] = vectors;
        let (low, high) = (quad(pair(a, b), pair(c, d)), quad(pair(e, f), pair(g, h)));
        _mm256_add_ps(_mm256_blend_ps::<0xF0>(low, high), _mm256_permute2f128_ps::<0x21>(low, high))
    }
}

#[cfg(target_feature = "avx512f")]
mod sixteen {
    use std::arch::x86_64::*;
    pub use std::arch::x86_64::{
        __m512 as Vector, _mm512_add_ps as add, _mm512_div_ps as divide,
        _mm512_fmadd_ps as multiply_add, _mm512_max_ps as larger, _mm512_mul_ps as multiply,
        _mm512_set1_ps as splat, _mm512_sub_ps as subtract,
    };

    use crate::kernels::vector::{EXP2_SERIES, Half, LEAST_EXPONENT};

    pub const LANES: usize = 16;
    pub const MOST_VECTORS: usize = 4;

    #[inline]
    #[target_feature(enable = "avx512f")]
    pub fn load(values: &[f32; LANES]) -> Vector {
        // SAFETY: reads exactly the array, with no need for alignment.
        unsafe { _mm512_loadu_ps(values.as_ptr()) }
    }

    #[inline]
    #[target_feature(enable = "avx512f")]
    pub fn load_halves(values: &[Half; LANES]) -> Vector {
        // SAFETY: as in `load`.
        _mm512_cvtph_ps(unsafe { _mm256_loadu_si256(values.as_ptr().cast()) })
    }

    #[inline]
    pub fn floats(vector: Vector) -> [f32; LANES] {
        // SAFETY: the sizes are equal, and any bits are a float.
        unsafe { std::mem::transmute(vector) }
    }

    /// Lane `i` is the sum of the lanes of `vectors[i]`.
    #[inline]
    #[target_feature(enable = "avx512f")]
    pub fn sums(vectors: [Vector; 8]) -> __m256 {
        let pair = |a, b| add(_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b));
        let quad = |a, b| {
            add(_mm512_shuffle_ps::<0b01_00_01_00>(a, b), _mm512_shuffle_ps::<0b11_10_11_10>(a, b))
        };
        let [a, b, c, d, e, f, g, h] = vectors;
        let (low, high) = (quad(pair(a, b), pair(c, d)), quad(pair(e, f), pair(g, h)));
        // Each has four sums in each quarter.
        let halves = add(
            _mm512_shuffle_f32x4::<0b01_00_01_00>(low, high),
            _mm512_shuffle_f32x4::<0b11_10_11_10>(low, high),
        );
        _mm512_castps512_ps256(add(
            _mm512_shuffle_f32x4::<0b00_00_10_00>(halves, halves),
            _mm512_shuffle_f32x4::<0b00_00_11_01>(halves, halves),
        ))
    }

    /// As [`crate::kernels::vector::exp2`].
    #[inline]
    #[target_feature(enable = "avx512f")]
    pub fn exp2(x: Vector) -> Vector {
        let whole = _mm512_roundscale_ps::<{ _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC }>(x);
        let fraction = subtract(x, whole);
        let mut power = splat(EXP2_SERIES[0]);
        for &term in &EXP2_SERIES[1..] {
            power = multiply_add(power, fraction, splat(term));
        }
        let counts = _mm512_cmp_ps_mask::<_CMP_NLT_UQ>(x, splat(LEAST_EXPONENT));
        _mm512_maskz_scalef_ps(counts, power, whole)
    }
}
