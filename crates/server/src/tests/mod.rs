//! What needs no conversation. The rest is tested through the real program, in the `riposte` crate.

mod commands;
mod feed;
mod socket;
pub(crate) mod tokens;

use fastrand::Rng;

/// `text` with a few pieces put in, taken out or swapped.
pub(crate) fn mangled(rng: &mut Rng, text: &str, pieces: &[&str]) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..=bytes.len());
        let end = (start + rng.usize(..4)).min(bytes.len());
        match rng.u8(..4) {
            0 => drop(bytes.drain(start..end)),
            1 => bytes.insert(start, rng.u8(..)),
            _ => drop(bytes.splice(start..end, rng.choice(pieces).unwrap().bytes())),
        }
    }
    bytes
}
