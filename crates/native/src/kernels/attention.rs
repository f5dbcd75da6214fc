//! Attention over F16 keys and values.
//!
//! With under 64 queries, ggml takes one query and one key at a time. Ours nearly always number
//! less, so this takes four queries together, and the softmax of a whole row.

use std::arch::x86_64::*;
use std::cell::RefCell;
use std::f32::consts::LOG2_E;

use super::vector::{Half, across, exp2, floats, load, load_halves, sums};

/// Queries that share one pass over the keys and values.
pub(super) const TILE: usize = 4;
/// A head's size is a multiple of this: what eight vectors hold.
pub(super) const SPAN: usize = 64;
/// Negative infinity: the bias of a key that is not to be seen.
const HIDDEN: Half = 0xFC00;

pub(super) struct Query<'a> {
    pub vector: &'a [f32],
    /// One for each key.
    pub bias: Option<&'a [Half]>,
}

/// One head's keys or values: a row every `stride` elements.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub data: &'a [Half],
    pub stride: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Head<'a> {
    pub keys: Rows<'a>,
    pub values: Rows<'a>,
    pub count: usize,
    pub scale: f32,
}

thread_local! {
    static SCORES: RefCell<Vec<f32>> = const { RefCell::new(Vec::new()) };
}

/// Attends with `QUERIES` at once. `OTHER` is 8 divided by that, and so fills eight registers.
/// Gives `emit` the number of a query, an offset into its result, and the part that starts there.
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn attend<const QUERIES: usize, const OTHER: usize>(
    head: Head<'_>,
    queries: [Query<'_>; QUERIES],
    emit: impl Fn(usize, usize, [f32; 8]),
) {
    let size = queries[0].vector.len();
    let seen = |query: &Query| match query.bias {
        Some(bias) => bias.iter().rposition(|&bias| bias != HIDDEN).map_or(0, |last| last + 1),
        None => head.count,
    };
    let count = queries.iter().map(seen).fold(1, usize::max);
    let padded = count.next_multiple_of(8);
    let mut buffer = SCORES.take();
    buffer.resize(buffer.len().max(QUERIES * padded), 0.0);
    let mut rows = buffer.chunks_exact_mut(padded);
    let mut scores: [_; QUERIES] = std::array::from_fn(|_| rows.next().unwrap_or_default());

    let vectors = queries.each_ref().map(|query| &query.vector.as_chunks().0[..size / 8]);
    for first in (0..count).step_by(OTHER) {
        let keys: [_; OTHER] = std::array::from_fn(|key| {
            let start = (first + key).min(count - 1) * head.keys.stride;
            &head.keys.data[start..].as_chunks().0[..size / 8]
        });
        let mut products = [_mm256_setzero_ps(); 8];
        for part in 0..size / 8 {
            for (index, product) in products.iter_mut().enumerate() {
                let (query, key) = (&vectors[index / OTHER][part], &keys[index % OTHER][part]);
                *product = _mm256_fmadd_ps(load(query), load_halves(key), *product);
            }
        }
        for (row, sums) in scores.iter_mut().zip(floats(sums(products)).as_chunks::<OTHER>().0) {
            row[first..first + OTHER].copy_from_slice(sums);
        }
    }

    let mut shares = [_mm256_setzero_ps(); QUERIES];
    for ((row, query), share) in scores.iter_mut().zip(&queries).zip(&mut shares) {
        *share = weigh(row, count, head.scale, query.bias);
    }

    let weights = scores.map(|row| &row[..count]);
    for offset in (0..size).step_by(8 * OTHER) {
        let mut totals = [_mm256_setzero_ps(); 8];
        for (key, start) in (0..count).map(|key| (key, key * head.values.stride + offset)) {
            let values = head.values.data[start..start + 8 * OTHER].as_chunks().0;
            for (index, total) in totals.iter_mut().enumerate() {
                let weight = _mm256_set1_ps(weights[index / OTHER][key]);
                *total = _mm256_fmadd_ps(weight, load_halves(&values[index % OTHER]), *total);
            }
        }
        for (index, total) in totals.into_iter().enumerate() {
            let part = floats(_mm256_mul_ps(total, shares[index / OTHER]));
            emit(index / OTHER, offset + index % OTHER * 8, part);
        }
    }
    SCORES.set(buffer);
}

/// Turns the first `count` dot products of `row` into weights, and returns one over their total.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
fn weigh(row: &mut [f32], count: usize, scale: f32, bias: Option<&[Half]>) -> __m256 {
    row[count..].fill(f32::NEG_INFINITY);
    let row = row.as_chunks_mut().0;
    let (whole, rest) = bias.map_or(&[][..], |bias| &bias[..count]).as_chunks();
    let mut last = [0; 8];
    last[..rest.len()].copy_from_slice(rest);

    let mut highest = _mm256_set1_ps(f32::MIN);
    for (index, scores) in row.iter_mut().enumerate() {
        let bias = load_halves(whole.get(index).unwrap_or(&last));
        let logits = _mm256_fmadd_ps(load(scores), _mm256_set1_ps(scale), bias);
        highest = _mm256_max_ps(highest, logits);
        *scores = floats(logits);
    }
    let highest = across(highest, |a, b| _mm256_max_ps(a, b));
    // Not zero, so that a query that sees no key gives zeros.
    let mut total = _mm256_set1_ps(1e-30);
    for scores in row {
        let below = _mm256_sub_ps(load(scores), highest);
        let weights = exp2(_mm256_mul_ps(below, _mm256_set1_ps(LOG2_E)));
        total = _mm256_add_ps(total, weights);
        *scores = floats(weights);
    }
    _mm256_div_ps(_mm256_set1_ps(1.0), across(total, |a, b| _mm256_add_ps(a, b)))
}
