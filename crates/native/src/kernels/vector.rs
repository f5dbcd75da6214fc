//! Safe loads and stores, and arithmetic that AVX2 has no one instruction for.

use std::arch::x86_64::*;

/// An F16's bits.
pub(super) type Half = u16;

#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn load(values: &[f32; 8]) -> __m256 {
    // SAFETY: reads exactly the array, with no need for alignment.
    unsafe { _mm256_loadu_ps(values.as_ptr()) }
}

#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn load_bytes(bytes: &[u8; 32]) -> __m256i {
    // SAFETY: as in `load`.
    unsafe { _mm256_loadu_si256(bytes.as_ptr().cast()) }
}

#[inline]
#[target_feature(enable = "avx2,f16c")]
pub(super) fn load_halves(values: &[Half; 8]) -> __m256 {
    // SAFETY: as in `load`.
    _mm256_cvtph_ps(unsafe { _mm_loadu_si128(values.as_ptr().cast()) })
}

#[inline]
pub(super) fn floats(vector: __m256) -> [f32; 8] {
    // SAFETY: the sizes are equal, and any bits are a float.
    unsafe { std::mem::transmute(vector) }
}

#[inline]
pub(super) fn integers(vector: __m256i) -> [i32; 8] {
    // SAFETY: the sizes are equal, and any bits are an integer.
    unsafe { std::mem::transmute(vector) }
}

#[inline]
pub(super) fn from_integers(lanes: [i32; 8]) -> __m256i {
    // SAFETY: the sizes are equal, and any bits are a vector.
    unsafe { std::mem::transmute(lanes) }
}

/// Folds the lanes with `combine`, and leaves the result in all of them.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn across(x: __m256, combine: impl Fn(__m256, __m256) -> __m256) -> __m256 {
    let x = combine(x, _mm256_permute2f128_ps::<1>(x, x));
    let x = combine(x, _mm256_permute_ps::<0b01_00_11_10>(x));
    combine(x, _mm256_permute_ps::<0b10_11_00_01>(x))
}

/// Taylor's series for 2 to the power of a fraction, highest power first: ln(2)^n / n!.
pub(super) const EXP2_SERIES: [f32; 6] =
    [0.001_333_355_8, 0.009_618_129, 0.055_504_11, 0.240_226_5, std::f32::consts::LN_2, 1.0];
/// Smaller powers of 2 count as zero, so that products never become subnormal, which is slow.
pub(super) const LEAST_EXPONENT: f32 = -60.0;

/// 2 to the power of `x`, to a few parts in a million, for `x` up to 127.
#[inline]
#[target_feature(enable = "avx2,fma")]
pub(super) fn exp2(x: __m256) -> __m256 {
    let whole = _mm256_round_ps::<{ _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC }>(x);
    let fraction = _mm256_sub_ps(x, whole);
    let mut power = _mm256_set1_ps(EXP2_SERIES[0]);
    for &term in &EXP2_SERIES[1..] {
        power = _mm256_fmadd_ps(power, fraction, _mm256_set1_ps(term));
    }
    let exponent = _mm256_add_epi32(_mm256_cvtps_epi32(whole), _mm256_set1_epi32(127));
    let power = _mm256_mul_ps(power, _mm256_castsi256_ps(_mm256_slli_epi32::<23>(exponent)));
    _mm256_andnot_ps(_mm256_cmp_ps::<_CMP_LT_OQ>(x, _mm256_set1_ps(LEAST_EXPONENT)), power)
}
