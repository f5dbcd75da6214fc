//! The telephone codecs of ITU-T G.711. A byte holds a sign, a 3-bit segment and a 4-bit step.

const SIGN: u8 = 0x80;
/// Added to a magnitude so that µ-law's segments start at powers of two.
const MU_BIAS: u16 = 0x84;
/// A-law inverts every other bit on the wire.
const A_MASK: u8 = 0x55;

pub(crate) fn to_mu_law(sample: i16) -> u8 {
    let biased = (sample.unsigned_abs() + MU_BIAS).min(0x7FFF);
    let segment = biased.ilog2() - 7;
    let step = (biased >> (segment + 3)) as u8 & 0xF;
    !(if sample < 0 { SIGN } else { 0 } | (segment as u8) << 4 | step)
}

pub(crate) fn from_mu_law(byte: u8) -> i16 {
    let (sign, segment, step) = fields(!byte);
    let magnitude = ((((step << 3) + MU_BIAS) << segment) - MU_BIAS) as i16;
    if sign { -magnitude } else { magnitude }
}

pub(crate) fn to_a_law(sample: i16) -> u8 {
    let magnitude = sample.unsigned_abs().min(0x7FFF);
    let segment = (magnitude | 0x80).ilog2() - 7;
    let step = (magnitude >> (segment.max(1) + 3)) as u8 & 0xF;
    (if sample < 0 { 0 } else { SIGN } | (segment as u8) << 4 | step) ^ A_MASK
}

pub(crate) fn from_a_law(byte: u8) -> i16 {
    let (sign, segment, step) = fields(byte ^ A_MASK);
    let middle = (step << 4) + 8;
    let magnitude = if segment == 0 { middle } else { (middle + 0x100) << (segment - 1) } as i16;
    if sign { magnitude } else { -magnitude }
}

fn fields(byte: u8) -> (bool, u8, u16) {
    (byte & SIGN != 0, (byte >> 4) & 7, u16::from(byte & 0xF))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ends_and_the_middle_are_the_standards() {
        assert_eq!([0x00, 0x80, 0xFF, 0xEF].map(from_mu_law), [-32_124, 32_124, 0, 132]);
        assert_eq!([0x2A, 0xAA, 0xD5, 0x55].map(from_a_law), [-32_256, 32_256, 8, -8]);
    }

    #[test]
    fn every_sample_comes_back_within_half_a_step() {
        for sample in i16::MIN..=i16::MAX {
            for back in [from_mu_law(to_mu_law(sample)), from_a_law(to_a_law(sample))] {
                let error = back.abs_diff(sample);
                assert!(error <= sample.unsigned_abs() / 32 + 8, "{sample} became {back}");
            }
        }
    }
}
