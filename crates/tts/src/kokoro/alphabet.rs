//! Kokoro's own spelling of English phonemes, and its numbers for them.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;

use crate::TtsError;

/// Kokoro was trained with one symbol for each diphthong and affricate. Each list is applied in order.
const SHARED: &[(&str, &str)] = &[
    ("aɪ", "I"),
    ("aʊ", "W"),
    ("eɪ", "A"),
    ("ɔɪ", "Y"),
    ("dʒ", "ʤ"),
    ("tʃ", "ʧ"),
    ("ʔˌn̩", "tᵊn"),
    ("ʔn̩", "tᵊn"),
    ("n̩", "ᵊn"),
    ("ʔ", "t"),
    ("ɚɹ", "əɹ"),
    ("ɚ", "əɹ"),
    ("r", "ɹ"),
    ("x", "k"),
    ("ɬ", "l"),
    ("ʲ", ""),
];
const AMERICAN: &[(&str, &str)] =
    &[("oʊ", "O"), ("ɜːɹ", "ɜɹ"), ("ɜː", "ɜɹ"), ("ː", ""), ("o", "ɔ"), ("ɾ", "T")];
const BRITISH: &[(&str, &str)] = &[("əʊ", "Q"), ("eə", "ɛː"), ("iə", "ɪə")];

/// Starts and ends every run.
const BOUNDARY: i64 = 0;
/// The network has 512 positions, two of them for the boundaries.
pub const MOST_PHONEMES: usize = 510;

#[derive(Clone, Copy)]
pub enum Accent {
    American,
    British,
}

impl Accent {
    /// A voice's name starts with a letter for its language and one for its sex, as in `bf_emma`.
    pub fn of(name: &str) -> Result<Self, TtsError> {
        match name.as_bytes() {
            [b'b', b'f' | b'm', b'_', ..] => Ok(Self::British),
            [b'c'..=b'z', b'f' | b'm', b'_', ..] => Err(TtsError::KokoroLanguage(name.into())),
            _ => Ok(Self::American),
        }
    }

    pub fn espeak_voice(self) -> &'static str {
        match self {
            Self::American => "en-us",
            Self::British => "en-gb",
        }
    }

    /// espeak-ng's IPA in Kokoro's symbols.
    fn respell(self, ipa: &str) -> String {
        let own = match self {
            Self::American => AMERICAN,
            Self::British => BRITISH,
        };
        let mut spelled = ipa.trim_end().to_owned();
        for (from, to) in SHARED.iter().chain(own) {
            spelled = spelled.replace(from, to);
        }
        spelled
    }
}

#[derive(Deserialize)]
pub struct Alphabet {
    vocab: HashMap<char, i64>,
}

impl Alphabet {
    /// Reads the `tokenizer.json` beside `model`.
    pub fn beside(model: &Path) -> Result<Self, TtsError> {
        #[derive(Deserialize)]
        struct Tokenizer {
            model: Alphabet,
        }
        let path = model.with_file_name("tokenizer.json");
        let bytes = std::fs::read(&path).map_err(|error| TtsError::kokoro(&path, error))?;
        let tokenizer: Tokenizer =
            serde_json::from_slice(&bytes).map_err(|error| TtsError::kokoro(&path, error))?;
        Ok(tokenizer.model)
    }

    /// The network's input for espeak-ng's IPA. Symbols that it lacks are left out.
    pub fn ids(&self, ipa: &str, accent: Accent) -> Vec<i64> {
        let spelled = accent.respell(ipa);
        let known = spelled.chars().filter_map(|symbol| self.vocab.get(&symbol).copied());
        [BOUNDARY].into_iter().chain(known.take(MOST_PHONEMES)).chain([BOUNDARY]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_accent_gets_the_symbols_that_it_was_trained_on() {
        let american = Accent::American.respell("dʒˈɔɪs wˈɔːɾɚ bˈɜːd ɡˈoʊ bˈʌʔn̩ fˈoːɹ, ");
        assert_eq!(american, "ʤˈYs wˈɔTəɹ bˈɜɹd ɡˈO bˈʌtᵊn fˈɔɹ,");
        assert_eq!(Accent::British.respell("ɡˈəʊ ðˈeə hˈiə bˈɜːd."), "ɡˈQ ðˈɛː hˈɪə bˈɜːd.");
    }

    #[test]
    fn a_voice_of_another_language_is_refused() {
        assert!(matches!(Accent::of("bm_george"), Ok(Accent::British)));
        assert!(matches!(Accent::of("my blend"), Ok(Accent::American)));
        assert!(Accent::of("ff_siwis").err().unwrap().to_string().contains("English"));
    }
}
