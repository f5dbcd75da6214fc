//! Facts about Korean syllables.

pub(crate) fn is_hangul(c: char) -> bool {
    matches!(c, '가'..='힣')
}

/// Whether a syllable has a final consonant, which decides between particles such as 은 and 는.
pub(crate) fn ends_in_consonant(syllable: char) -> bool {
    /// Unicode orders syllables by their final consonant last, starting with none.
    const FINALS: u32 = 28;
    is_hangul(syllable) && !(u32::from(syllable) - u32::from('가')).is_multiple_of(FINALS)
}
