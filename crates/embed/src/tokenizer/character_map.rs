//! SentencePiece's precompiled normalization, which is roughly NFKC.

/// Set in a unit that holds a value, so that it matches no byte.
const VALUE: u32 = 1 << 31;
/// Set in a unit at which a key ends.
const HAS_LEAF: u32 = 1 << 8;
/// Set in a unit whose offset counts in 256s.
const LONG_OFFSET: u32 = 1 << 9;

/// A double-array trie from sequences of bytes to what replaces them.
#[derive(Default)]
pub struct CharacterMap {
    /// Each has its byte in bits 0 to 7, and from bit 10 the offset to its children.
    units: Vec<u32>,
    /// Each ends with a NUL.
    replacements: String,
}

impl CharacterMap {
    /// `bytes` hold the size of the trie, the trie, and the replacements.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (size, rest) = bytes.split_first_chunk()?;
        let (trie, replacements) = rest.split_at_checked(u32::from_le_bytes(*size) as usize)?;
        Some(Self {
            units: trie.as_chunks().0.iter().map(|unit| u32::from_le_bytes(*unit)).collect(),
            replacements: str::from_utf8(replacements).ok()?.into(),
        })
    }

    pub fn apply(&self, mut text: &str) -> String {
        let mut normal = String::with_capacity(text.len());
        while let Some(next) = text.chars().next() {
            let (replacement, rest) =
                self.replace_start(text).unwrap_or_else(|| text.split_at(next.len_utf8()));
            normal.push_str(replacement);
            text = rest;
        }
        normal
    }

    /// What replaces the longest key that `text` starts with, and the text after that key.
    fn replace_start<'a>(&self, text: &'a str) -> Option<(&str, &'a str)> {
        let offset =
            |unit: u32| (unit as usize >> 10) << if unit & LONG_OFFSET == 0 { 0 } else { 8 };
        let mut children = offset(*self.units.first()?);
        let mut longest = None;
        // A NUL is in no key, and would match every empty unit.
        for (index, byte) in text.bytes().take_while(|&byte| byte != 0).enumerate() {
            let child = children ^ usize::from(byte);
            let is_labelled = |unit: &&u32| *unit & (VALUE | 0xFF) == u32::from(byte);
            let Some(&unit) = self.units.get(child).filter(is_labelled) else { break };
            children = child ^ offset(unit);
            if unit & HAS_LEAF != 0 {
                longest = Some((index + 1, children));
            }
        }
        let (length, leaf) = longest?;
        let start = (self.units.get(leaf)? & !VALUE) as usize;
        Some((self.replacements.get(start..)?.split('\0').next()?, text.get(length..)?))
    }
}
