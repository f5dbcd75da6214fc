//! Attention for many queries that share their biases, as those of Whisper's encoder do.
//!
//! Each lane holds a query, so no sum goes across a vector. Keys are taken a block at a time with a
//! running softmax, which keeps everything in the level 1 cache.

use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
use std::array::from_fn;
use std::f32::consts::LOG2_E;

use super::lanes::*;
use super::{Head, Rows};
use crate::kernels::vector::Half;

/// With fewer, too many lanes would be idle.
pub(in crate::kernels) const FEWEST_QUERIES: usize = 12;
pub(in crate::kernels) const MOST_QUERIES: usize = LANES * MOST_VECTORS;
/// The only size of head that it takes.
pub(in crate::kernels) const SIZE: usize = 64;
const BLOCK: usize = 32;
const STEP: usize = 4;

/// Attends with up to [`MOST_QUERIES`]. Gives `emit` the number of a query, an offset into its
/// result, and the part that starts there.
#[target_feature(enable = "avx2,fma,f16c")]
#[cfg_attr(target_feature = "avx512f", target_feature(enable = "avx512f"))]
pub(in crate::kernels) fn attend(
    head: Head<'_>,
    queries: &[&[f32; SIZE]],
    bias: Option<&[Half]>,
    emit: impl Fn(usize, usize, [f32; 8]),
) {
    match queries.len().div_ceil(LANES) {
        1 => attend_in::<1>(head, queries, bias, emit),
        2 => attend_in::<2>(head, queries, bias, emit),
        3 => attend_in::<3>(head, queries, bias, emit),
        _ => attend_in::<MOST_VECTORS>(head, queries, bias, emit),
    }
}

#[target_feature(enable = "avx2,fma,f16c")]
#[cfg_attr(target_feature = "avx512f", target_feature(enable = "avx512f"))]
fn attend_in<const VECTORS: usize>(
    head: Head<'_>,
    queries: &[&[f32; SIZE]],
    bias: Option<&[Half]>,
    emit: impl Fn(usize, usize, [f32; 8]),
) {
    // Logits are kept as powers of two.
    let mut columns = [[[0.0; LANES]; VECTORS]; SIZE];
    for (index, query) in queries.iter().enumerate() {
        for (column, value) in columns.iter_mut().zip(*query) {
            column[index / LANES][index % LANES] = value * head.scale * LOG2_E;
        }
    }
    let zeros = [splat(0.0); VECTORS];
    let mut results = [zeros; SIZE];
    let mut highest = [splat(f32::MIN); VECTORS];
    // Not zero, so that a query that sees no key gives zeros.
    let mut totals = [splat(1e-30); VECTORS];
    let mut weights = [zeros; BLOCK];
    let mut rows = [[0.0; SIZE]; BLOCK];

    for first in (0..head.count).step_by(BLOCK) {
        let count = BLOCK.min(head.count - first);
        widen(head.keys, first, &mut rows[..count]);
        let mut peak = highest;
        let steps = weights.as_chunks_mut::<STEP>().0.iter_mut().zip(rows.as_chunks::<STEP>().0);
        for (step, (logits, keys)) in steps.take(count.div_ceil(STEP)).enumerate() {
            let mut sums =
                from_fn(|key| [offset_of(bias, first + step * STEP + key, head); VECTORS]);
            for (index, column) in columns.iter().enumerate() {
                add_products(
                    &mut sums,
                    from_fn(|key| keys[key][index]),
                    from_fn(|v| load(&column[v])),
                );
            }
            for sums in sums {
                peak = from_fn(|v| larger(peak[v], sums[v]));
            }
            *logits = sums;
        }

        let fade: [_; VECTORS] = from_fn(|v| exp2(subtract(highest[v], peak[v])));
        highest = peak;
        totals = from_fn(|v| multiply(totals[v], fade[v]));
        for weights in &mut weights[..count] {
            for v in 0..VECTORS {
                weights[v] = exp2(subtract(weights[v], peak[v]));
                totals[v] = add(totals[v], weights[v]);
            }
        }

        widen(head.values, first, &mut rows[..count]);
        for (step, results) in results.as_chunks_mut::<STEP>().0.iter_mut().enumerate() {
            let mut sums = from_fn(|at| from_fn(|v| multiply(results[at][v], fade[v])));
            for (values, &weights) in rows[..count].iter().zip(&weights) {
                add_products(&mut sums, values.as_chunks().0[step], weights);
            }
            *results = sums;
        }
    }

    for (part, results) in results.as_chunks::<8>().0.iter().enumerate() {
        for v in 0..VECTORS {
            let lanes: [_; 8] = from_fn(|at| floats(divide(results[at][v], totals[v])));
            for query in LANES * v..queries.len().min(LANES * (v + 1)) {
                emit(query, 8 * part, lanes.map(|lanes| lanes[query % LANES]));
            }
        }
    }
}

/// What a key's logits start from. One past the last key is never seen.
#[inline]
#[target_feature(enable = "avx2,f16c")]
#[cfg_attr(target_feature = "avx512f", target_feature(enable = "avx512f"))]
fn offset_of(bias: Option<&[Half]>, key: usize, head: Head<'_>) -> Vector {
    if key >= head.count {
        return splat(f32::NEG_INFINITY);
    }
    let bias = load_halves(&[bias.map_or(0, |bias| bias[key]); LANES]);
    multiply(bias, splat(LOG2_E))
}

#[inline]
#[target_feature(enable = "avx2,fma")]
#[cfg_attr(target_feature = "avx512f", target_feature(enable = "avx512f"))]
fn add_products<const VECTORS: usize>(
    sums: &mut [[Vector; VECTORS]; STEP],
    factors: [f32; STEP],
    vectors: [Vector; VECTORS],
) {
    for (sums, factor) in sums.iter_mut().zip(factors) {
        for (sum, vector) in sums.iter_mut().zip(vectors) {
            *sum = multiply_add(splat(factor), vector, *sum);
        }
    }
}

/// Converts rows from `first` on to F32, and starts to fetch the next block's.
#[inline]
#[target_feature(enable = "avx2,f16c")]
#[cfg_attr(target_feature = "avx512f", target_feature(enable = "avx512f"))]
fn widen(from: Rows<'_>, first: usize, rows: &mut [[f32; SIZE]]) {
    for (index, row) in rows.iter_mut().enumerate() {
        let halves = &from.data[(first + index) * from.stride..][..SIZE];
        let ahead = halves.as_ptr().wrapping_add(BLOCK * from.stride);
        _mm_prefetch::<_MM_HINT_T1>(ahead.cast());
        _mm_prefetch::<_MM_HINT_T1>(ahead.wrapping_add(SIZE / 2).cast());
        for (part, halves) in row.as_chunks_mut().0.iter_mut().zip(halves.as_chunks().0) {
            *part = floats(load_halves(halves));
        }
    }
}
