//! A hash that keeps up with reading a model. It notices accidents, not forgery.

/// Four independent lanes, so that the multiplications overlap.
#[derive(Clone, Default)]
pub(super) struct Fingerprint([u64; 4]);

impl Fingerprint {
    pub fn add(&mut self, bytes: &[u8]) {
        let (blocks, rest) = bytes.as_chunks::<32>();
        for block in blocks {
            for (lane, word) in self.0.iter_mut().zip(block.as_chunks().0) {
                *lane = mix(*lane, u64::from_le_bytes(*word));
            }
        }
        self.0[0] =
            rest.iter().fold(mix(self.0[0], bytes.len() as u64), |lane, &b| mix(lane, b.into()));
    }

    pub fn value(&self) -> u64 {
        self.0.into_iter().fold(0, mix)
    }
}

/// One-to-one in each argument, so a change to a single word always shows.
fn mix(state: u64, word: u64) -> u64 {
    (state ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29)
}
