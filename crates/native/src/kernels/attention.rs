//! Attention over F16 keys and values.
//!
//! With under 64 queries, ggml takes one query and one key at a time. Ours nearly always number
//! less, so this takes four queries together.
//!
//! A language model's cache has all heads side by side in each row, so one head's keys are a few
//! cache lines from each of a thousand pages. All heads and queries therefore take a block of rows
//! before any takes the next, with a running softmax, and the cache is read from memory once.

mod lanes;
pub(super) mod many_queries;

use std::arch::x86_64::*;
use std::array::from_fn;
use std::cell::RefCell;
use std::f32::consts::LOG2_E;
use std::ops::Range;

use super::vector::{Half, across, exp2, floats, load, load_halves};
use lanes::{LANES, multiply_add};

/// Queries that share each load of a key or a value.
pub(super) const TILE: usize = 4;
/// A head's size is a multiple of this: what eight vectors hold.
pub(super) const SPAN: usize = 64;
/// Negative infinity: the bias of a key that is not to be seen.
const HIDDEN: Half = 0xFC00;
/// Keys that are taken at once. For all heads, this block and the next fit the level 2 cache.
const BLOCK: usize = 32;

#[derive(Clone, Copy)]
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

/// Queries that attend to the same head.
pub(super) struct Tile<'a> {
    pub head: Head<'a>,
    /// Those past `used` repeat the last.
    pub queries: [Query<'a>; TILE],
    pub used: usize,
}

/// A query's softmax over the keys so far.
#[derive(Clone, Copy)]
struct Softmax {
    /// The highest logit, in every lane.
    highest: __m256,
    /// The lanes add up to the total of the weights.
    weights: __m256,
}

/// The keys of a block that any of a tile's queries can see, and each query's biases for them.
struct Visible<const QUERIES: usize> {
    keys: [usize; BLOCK],
    biases: [[Half; BLOCK]; QUERIES],
    count: usize,
}

thread_local! {
    /// Each query's weighted sum of values.
    static TOTALS: RefCell<Vec<[f32; LANES]>> = const { RefCell::new(Vec::new()) };
}

/// `tiles` all have the same number and size of keys. Gives `emit` the numbers of a tile and of its
/// query, an offset into that query's result, and the part that starts there.
#[target_feature(enable = "avx2,fma,f16c")]
#[cfg_attr(target_feature = "avx512f", target_feature(enable = "avx512f"))]
pub(super) fn attend(tiles: &[Tile<'_>], emit: impl Fn(usize, usize, usize, [f32; 8])) {
    let Some(first) = tiles.first() else { return };
    let (parts, count) = (first.queries[0].vector.len() / LANES, first.head.count);
    let mut totals = TOTALS.take();
    totals.clear();
    totals.resize(tiles.len() * TILE * parts, [0.0; LANES]);
    // The weights are not zero, so that a query that sees no key gives zeros.
    let empty = Softmax { highest: _mm256_set1_ps(f32::MIN), weights: _mm256_set1_ps(1e-30) };
    let mut softmaxes = vec![[empty; TILE]; tiles.len()];

    for start in (0..count).step_by(BLOCK) {
        let block = start..count.min(start + BLOCK);
        let states = softmaxes.iter_mut().zip(totals.chunks_exact_mut(TILE * parts));
        for (tile, (softmax, totals)) in tiles.iter().zip(states) {
            match tile.used {
                1 => add_block::<1, 8, { SPAN / LANES }>(tile, block.clone(), softmax, totals),
                2 => add_block::<2, 4, 4>(tile, block.clone(), softmax, totals),
                _ => add_block::<TILE, 2, { LANES / 4 }>(tile, block.clone(), softmax, totals),
            }
        }
    }

    for (number, tile) in tiles.iter().enumerate() {
        for (query, softmax) in softmaxes[number][..tile.used].iter().enumerate() {
            let weights = across(softmax.weights, |a, b| _mm256_add_ps(a, b));
            let totals = &totals[(number * TILE + query) * parts..][..parts];
            for (part, total) in totals.as_flattened().as_chunks().0.iter().enumerate() {
                emit(number, query, 8 * part, floats(_mm256_div_ps(load(total), weights)));
            }
        }
    }
    TOTALS.set(totals);
}

/// Takes in `block` for the tile's first `QUERIES`. They meet `KEYS` keys at once, which makes
/// eight products, and `PARTS` vectors of each value.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
#[cfg_attr(target_feature = "avx512f", target_feature(enable = "avx512f"))]
fn add_block<const QUERIES: usize, const KEYS: usize, const PARTS: usize>(
    tile: &Tile<'_>,
    block: Range<usize>,
    softmaxes: &mut [Softmax; TILE],
    totals: &mut [[f32; LANES]],
) {
    let Head { keys, values, scale, .. } = tile.head;
    let visible = Visible::<QUERIES>::of(tile, block);
    if visible.count == 0 {
        return;
    }
    let parts = totals.len() / TILE;
    // Loops and not closures, which would not be inlined here.
    let mut vectors: [&[[f32; LANES]]; QUERIES] = [&[]; QUERIES];
    for (vector, query) in vectors.iter_mut().zip(&tile.queries) {
        *vector = &query.vector.as_chunks().0[..parts];
    }

    let mut scores = [[0.0; BLOCK]; QUERIES];
    for first in (0..visible.count).step_by(KEYS) {
        let mut rows: [&[[Half; LANES]]; KEYS] = [&[]; KEYS];
        for (index, row) in rows.iter_mut().enumerate() {
            let key = visible.keys[(first + index).min(visible.count - 1)];
            keys.fetch(key + BLOCK, parts * LANES);
            values.fetch(key + BLOCK, parts * LANES);
            *row = &keys.data[key * keys.stride..].as_chunks().0[..parts];
        }
        let mut products = [lanes::splat(0.0); 8];
        for part in 0..parts {
            for (index, product) in products.iter_mut().enumerate() {
                let (query, key) = (&vectors[index / KEYS][part], &rows[index % KEYS][part]);
                *product = multiply_add(lanes::load(query), lanes::load_halves(key), *product);
            }
        }
        let sums = floats(lanes::sums(products));
        for (row, sums) in scores.iter_mut().zip(sums.as_chunks::<KEYS>().0) {
            row[first..first + KEYS].copy_from_slice(sums);
        }
    }

    let mut kept = [0.0; QUERIES];
    for query in 0..QUERIES {
        kept[query] = softmaxes[query].weigh(&mut scores[query], scale, &visible.biases[query]);
    }

    for first in (0..parts).step_by(PARTS) {
        let mut sums = [[lanes::splat(0.0); PARTS]; QUERIES];
        for (at, key) in visible.keys[..visible.count].iter().enumerate() {
            let row = &values.data[key * values.stride + LANES * first..].as_chunks().0[..PARTS];
            for (sums, weights) in sums.iter_mut().zip(&scores) {
                for (sum, value) in sums.iter_mut().zip(row) {
                    *sum = multiply_add(lanes::splat(weights[at]), lanes::load_halves(value), *sum);
                }
            }
        }
        for (query, sums) in sums.into_iter().enumerate() {
            for (total, sum) in totals[query * parts + first..].iter_mut().zip(sums) {
                let kept = lanes::splat(kept[query]);
                *total = lanes::floats(multiply_add(lanes::load(total), kept, sum));
            }
        }
    }
}

impl Rows<'_> {
    /// Starts to fetch the first `length` elements of `row`, which need not exist.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn fetch(&self, row: usize, length: usize) {
        let start = self.data.as_ptr().wrapping_add(row * self.stride).cast::<i8>();
        for line in 0..length * size_of::<Half>() / 64 {
            _mm_prefetch::<_MM_HINT_T1>(start.wrapping_add(64 * line));
        }
    }
}

impl<const QUERIES: usize> Visible<QUERIES> {
    /// Where sequences share a cache, most keys are hidden from any one query.
    #[inline]
    fn of(tile: &Tile<'_>, block: Range<usize>) -> Self {
        let mut biases = [[HIDDEN; BLOCK]; QUERIES];
        for (biases, query) in biases.iter_mut().zip(&tile.queries) {
            match query.bias.map(|bias| &bias[block.clone()]) {
                None => biases[..block.len()].fill(0),
                Some(bias) => match bias.try_into() {
                    Ok(whole) => *biases = whole,
                    Err(_) => biases[..bias.len()].copy_from_slice(bias),
                },
            }
        }
        // With no early exit, these are done in vectors.
        let is_seen: [bool; BLOCK] =
            from_fn(|at| biases.iter().fold(false, |seen, biases| seen | (biases[at] != HIDDEN)));
        let count = is_seen.iter().map(|&seen| u8::from(seen)).sum::<u8>().into();
        let mut keys = from_fn(|at| block.start + at);
        if (1..BLOCK).contains(&count) {
            for (to, from) in (0..BLOCK).filter(|&at| is_seen[at]).enumerate() {
                keys[to] = keys[from];
                biases.iter_mut().for_each(|biases| biases[to] = biases[from]);
            }
            biases.iter_mut().for_each(|biases| biases[count..].fill(HIDDEN));
        }
        Self { keys, biases, count }
    }
}

impl Softmax {
    /// Turns a block's dot products into weights, and returns the factor for the earlier weights.
    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    fn weigh(&mut self, scores: &mut [f32; BLOCK], scale: f32, biases: &[Half; BLOCK]) -> f32 {
        let (scores, biases) = (scores.as_chunks_mut().0, biases.as_chunks().0);
        let (mut logits, mut highest) = ([_mm256_setzero_ps(); BLOCK / 8], self.highest);
        for ((logits, scores), biases) in logits.iter_mut().zip(&*scores).zip(biases) {
            *logits = _mm256_fmadd_ps(load(scores), _mm256_set1_ps(scale), load_halves(biases));
            highest = _mm256_max_ps(highest, *logits);
        }
        let highest = across(highest, |a, b| _mm256_max_ps(a, b));
        let weight =
            |logit| exp2(_mm256_mul_ps(_mm256_sub_ps(logit, highest), _mm256_set1_ps(LOG2_E)));
        let kept = weight(self.highest);
        *self = Self { highest, weights: _mm256_mul_ps(self.weights, kept) };
        for (scores, logits) in scores.iter_mut().zip(logits) {
            let weights = weight(logits);
            self.weights = _mm256_add_ps(self.weights, weights);
            *scores = floats(weights);
        }
        _mm256_cvtss_f32(kept)
    }
}
