//! Products of several rows with Q8_0 weights, which is most of the work of embedding a request.
//!
//! ggml takes each output's sum across a vector, so it converts and scales once for 32 products.
//! Here a block of eight outputs is turned on its side once for all the rows. Each lane then holds
//! an output, and one conversion serves 256 products.

use std::arch::x86_64::*;
use std::array::from_fn;
use std::ops::Range;

use super::{ByteWeights, Inputs, PANEL, multiply_by};
use crate::kernels::vector::load_bytes;

/// The output in each lane: the order of [`super::swap_middle_pairs`].
const ORDER: [usize; PANEL] = [0, 1, 4, 5, 2, 3, 6, 7];

/// [`super::multiply`] for Q8_0 `weights`, which are not repacked: each output has its `blocks`.
#[target_feature(enable = "avx2,fma,f16c")]
pub(in crate::kernels) fn multiply<'a>(
    weights: &[ByteWeights],
    blocks: usize,
    panels: Range<usize>,
    rows: Range<usize>,
    row: impl Fn(usize) -> &'a [f32],
    emit: impl Fn(usize, usize, [f32; PANEL]),
) {
    multiply_by(blocks, panels, rows, row, emit, |panel, block, inputs, totals| {
        let panel = &weights[panel * PANEL * blocks..][..PANEL * blocks];
        // By the end of this panel, the whole of the next has been asked for.
        let ahead = panel.as_ptr_range().end.wrapping_add(block * PANEL);
        for line in 0..size_of::<[ByteWeights; PANEL]>().div_ceil(64) {
            _mm_prefetch::<_MM_HINT_T0>(ahead.cast::<i8>().wrapping_add(64 * line));
        }
        let outputs: [_; PANEL] = from_fn(|lane| &panel[ORDER[lane] * blocks + block]);
        let [a, b, c, d, e, f, g, h] = from_fn(|lane| outputs[lane].scale as i16);
        let scales = _mm256_cvtph_ps(_mm_setr_epi16(a, b, c, d, e, f, g, h));
        let turned = transpose(from_fn(|lane| load_bytes(&outputs[lane].bytes)));
        for (inputs, total) in inputs.iter().zip(totals) {
            *total = _mm256_fmadd_ps(dot(&turned, inputs), scales, *total);
        }
    });
}

/// Vector `i` of the result has 32-bit lane `i` of each of `vectors`.
#[inline]
#[target_feature(enable = "avx2")]
fn transpose([a, b, c, d, e, f, g, h]: [__m256i; 8]) -> [__m256i; 8] {
    let ones = |x, y| (_mm256_unpacklo_epi32(x, y), _mm256_unpackhi_epi32(x, y));
    let twos = |x, y| (_mm256_unpacklo_epi64(x, y), _mm256_unpackhi_epi64(x, y));
    let fours =
        |x, y| (_mm256_permute2x128_si256::<0x20>(x, y), _mm256_permute2x128_si256::<0x31>(x, y));
    let ((a, b), (c, d), (e, f), (g, h)) = (ones(a, b), ones(c, d), ones(e, f), ones(g, h));
    let ((a, b), (c, d), (e, f), (g, h)) = (twos(a, c), twos(b, d), twos(e, g), twos(f, h));
    let ((a, e), (b, f), (c, g), (d, h)) = (fours(a, e), fours(b, f), fours(c, g), fours(d, h));
    [a, b, c, d, e, f, g, h]
}

/// Each output's sum over one block of a row, before the weights' own scale.
///
/// Instructions multiply unsigned bytes by signed ones, so the weights' signs move to the inputs.
#[cfg(not(any(target_feature = "avxvnni", target_feature = "avx512vnni")))]
#[inline]
#[target_feature(enable = "avx2,fma")]
fn dot(weights: &[__m256i; 8], inputs: &Inputs) -> __m256 {
    let mut sum = _mm256_setzero_si256();
    for (&weights, &bytes) in weights.iter().zip(&inputs.bytes) {
        let signed = _mm256_sign_epi8(_mm256_set1_epi32(bytes), weights);
        let pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(weights), signed);
        sum = _mm256_add_epi32(sum, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
    }
    _mm256_mul_ps(_mm256_cvtepi32_ps(sum), _mm256_set1_ps(inputs.scale))
}

/// VNNI sums in 32 bits, so the weights can be made unsigned by adding 128. That is 16 times what
/// [`Inputs::correction`] undoes.
#[cfg(any(target_feature = "avxvnni", target_feature = "avx512vnni"))]
#[inline]
#[target_feature(enable = "avx2,fma")]
fn dot(weights: &[__m256i; 8], inputs: &Inputs) -> __m256 {
    let unsigned = weights.map(|weights| _mm256_xor_si256(weights, _mm256_set1_epi8(i8::MIN)));
    let sum = super::dot(&unsigned, inputs);
    let (scale, correction) = (_mm256_set1_ps(inputs.scale), _mm256_set1_ps(inputs.correction));
    let correction = _mm256_mul_ps(correction, _mm256_set1_ps(16.0));
    _mm256_fmadd_ps(_mm256_cvtepi32_ps(sum), scale, correction)
}

#[cfg(test)]
mod tests {
    use riposte_core::Cancel;

    use crate::ggml::{DataType, Input, Role, Session};

    #[test]
    fn it_is_exact_on_whole_numbers_for_any_number_of_rows_and_threads() {
        const WIDTH: usize = 96;
        const OUTPUTS: usize = 40;
        // Each block of inputs starts with 127, so rounding them to 8 bits loses nothing.
        let input = |at: usize| match at % 32 {
            _ if at < 32 => 127.0,
            0 => 127.0,
            _ => (at * 37 % 255) as f32 - 127.0,
        };
        let level = |at: usize| if at < 32 { i8::MIN } else { (at * 91 % 257) as i8 };
        let scale =
            |block: usize| [(0x3C00u16, 1.0), (0xB800, -0.5), (0x3400, 0.25)][block % 7 % 3];
        let mut bytes = Vec::new();
        for block in 0..WIDTH * OUTPUTS / 32 {
            bytes.extend(scale(block).0.to_le_bytes());
            bytes.extend((0..32).map(|at| level(block * 32 + at) as u8));
        }
        for threads in [1, 3] {
            let mut session = Session::new(threads, false, 16).unwrap();
            let q8_0 = DataType::of_weights(8).unwrap();
            let tensor = session.store().add(q8_0, [WIDTH, OUTPUTS], Role::Projection).unwrap();
            session.store().write(tensor, &bytes);
            for rows in [2, 7, 67, 131] {
                let (inputs, shape) = (Vec::from_iter((0..WIDTH * rows).map(input)), [WIDTH, rows]);
                let mut output = Vec::new();
                session
                    .build(|graph| Some(graph.input(DataType::F32, shape).project(tensor)))
                    .unwrap();
                session.run(&[Input::Floats(&inputs)], &mut output, &Cancel::new()).unwrap();
                session.rest();
                assert_eq!(output.len(), rows * OUTPUTS);
                for (index, got) in output.iter().enumerate() {
                    let (row, first) =
                        (&inputs[index / OUTPUTS * WIDTH..], index % OUTPUTS * WIDTH);
                    let term = |(at, x): (usize, &f32)| f32::from(level(at)) * scale(at / 32).1 * x;
                    let wanted: f32 = (first..first + WIDTH).zip(row).map(term).sum();
                    assert!((got - wanted).abs() < 0.5, "{rows} rows, {index}: {got} for {wanted}");
                }
            }
        }
    }
}
