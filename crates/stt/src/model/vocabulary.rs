//! Whisper's tokens: pieces of text, then markers whose numbers depend on the kind of model.

use crate::SttError;

pub(crate) type Token = i32;

/// A place in the list of languages. The default is English.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Language(pub usize);

impl Language {
    pub fn code(self) -> &'static str {
        riposte_core::LANGUAGE_CODES.split(' ').nth(self.0).unwrap_or_default()
    }
}

#[derive(Clone)]
pub(crate) struct Vocabulary {
    /// Every piece of text, end to end. A piece need not be whole UTF-8.
    bytes: Vec<u8>,
    /// Where each piece starts, and where the last one ends.
    bounds: Vec<u32>,
    /// The tokens in the order of their pieces.
    sorted: Vec<Token>,
    /// How many language tokens there are. English-only models have them too, unused.
    pub languages: usize,
    pub multilingual: bool,
    /// End of text. Every token below it is a piece of text.
    pub end: Token,
    pub start: Token,
    pub transcribe: Token,
    /// Introduces text that came before the audio.
    pub previous: Token,
    pub no_speech: Token,
    pub no_timestamps: Token,
}

impl Vocabulary {
    /// `size` counts the markers too, and tells the three layouts apart.
    pub fn new(pieces: Vec<Vec<u8>>, size: usize) -> Option<Self> {
        let multilingual = size > 51_864;
        let languages = if size > 51_865 { 100 } else { 99 };
        let end = 50_256 + Token::from(multilingual);
        let (mut bytes, mut bounds) = (Vec::new(), vec![0]);
        for piece in pieces.get(..end as usize)? {
            bytes.extend(piece);
            bounds.push(bytes.len() as u32);
        }
        let mut sorted: Vec<Token> = (0..end).collect();
        sorted.sort_unstable_by_key(|&token| &pieces[token as usize]);
        let translate = end + 2 + languages as Token;
        Some(Self {
            bytes,
            bounds,
            sorted,
            languages,
            multilingual,
            end,
            start: end + 1,
            transcribe: translate + 1,
            previous: translate + 3,
            no_speech: translate + 4,
            no_timestamps: translate + 5,
        })
    }

    /// The codes of the languages that the model hears.
    pub fn language_codes(&self) -> impl Iterator<Item = &'static str> + use<> {
        let count = if self.multilingual { self.languages } else { 1 };
        riposte_core::LANGUAGE_CODES.split(' ').take(count)
    }

    pub fn language(&self, code: &str) -> Result<Language, SttError> {
        let known: Vec<_> = self.language_codes().collect();
        match known.iter().position(|known| known.eq_ignore_ascii_case(code)) {
            Some(index) => Ok(Language(index)),
            _ if !self.multilingual => Err(SttError::EnglishOnly { code: code.into() }),
            _ => Err(SttError::UnknownLanguage { code: code.into(), known: known.join(" ") }),
        }
    }

    pub fn language_token(&self, language: Language) -> Token {
        self.start + 1 + language.0 as Token
    }

    /// What precedes a transcript. `hint`, which may be empty, stands as the text before it.
    pub fn prompt(&self, hint: &[Token], language: Language) -> Vec<Token> {
        let mut prompt = Vec::new();
        if !hint.is_empty() {
            prompt.push(self.previous);
            prompt.extend(hint);
        }
        prompt.push(self.start);
        if self.multilingual {
            prompt.extend([self.language_token(language), self.transcribe]);
        }
        prompt.push(self.no_timestamps);
        prompt
    }

    /// The bytes of a token below [`Self::end`].
    pub fn piece(&self, token: Token) -> &[u8] {
        &self.bytes[self.bounds[token as usize] as usize..self.bounds[token as usize + 1] as usize]
    }

    /// The token whose bytes are `piece`.
    pub fn token(&self, piece: &[u8]) -> Option<Token> {
        let index = self.sorted.binary_search_by_key(&piece, |&token| self.piece(token)).ok()?;
        Some(self.sorted[index])
    }

    /// The tokens' pieces, end to end.
    pub fn bytes(&self, tokens: &[Token]) -> Vec<u8> {
        tokens.iter().flat_map(|&token| self.piece(token)).copied().collect()
    }

    /// The tokens' text on one line, without broken characters or control codes.
    pub fn text(&self, tokens: &[Token]) -> String {
        let text: String = self.bytes(tokens).utf8_chunks().map(|chunk| chunk.valid()).collect();
        let words = text.split(|c: char| c.is_whitespace() || c.is_control());
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
    }

    /// Byte-pair encodes `text` word by word. The result never holds a marker.
    pub fn encode(&self, text: &str) -> Vec<Token> {
        let words = text.split_whitespace();
        words.flat_map(|word| self.encode_bytes(format!(" {word}").as_bytes())).collect()
    }

    /// The same for a word or two, with no space put before them.
    pub fn encode_bytes(&self, bytes: &[u8]) -> Vec<Token> {
        let mut cuts: Vec<usize> = (0..=bytes.len()).collect();
        // Tokens are numbered in the order that their merges were learned.
        while let Some((_, cut)) = (1..cuts.len() - 1)
            .filter_map(|cut| Some((self.token(&bytes[cuts[cut - 1]..cuts[cut + 1]])?, cut)))
            .min()
        {
            cuts.remove(cut);
        }
        cuts.windows(2).filter_map(|cut| self.token(&bytes[cut[0]..cut[1]])).collect()
    }
}

#[cfg(test)]
impl Vocabulary {
    /// A vocabulary of `size` whose tokens are the 256 bytes, then `words`, then nothing.
    pub fn of_words(words: &[&str], size: usize) -> Self {
        let mut pieces: Vec<_> = (0..=255).map(|byte| vec![byte]).collect();
        pieces.extend(words.iter().map(|word| word.as_bytes().to_vec()));
        pieces.resize(size, Vec::new());
        Self::new(pieces, size).unwrap()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_are_where_each_kind_of_model_has_them() {
        let markers = |size| {
            let v = Vocabulary::of_words(&[], size);
            [v.end, v.start, v.transcribe, v.previous, v.no_speech, v.no_timestamps]
        };
        assert_eq!(markers(51_864), [50_256, 50_257, 50_358, 50_360, 50_361, 50_362]);
        assert_eq!(markers(51_865), [50_257, 50_258, 50_359, 50_361, 50_362, 50_363]);
        assert_eq!(markers(51_866), [50_257, 50_258, 50_360, 50_362, 50_363, 50_364]);
    }

    #[test]
    fn languages_depend_on_the_model() {
        let language = |size, code| Vocabulary::of_words(&[], size).language(code);
        assert_eq!(language(51_866, "yue").unwrap(), Language(99));
        assert_eq!(language(51_865, "FR").unwrap().code(), "fr");
        assert_eq!(language(51_864, "en").unwrap(), Language(0));
        assert!(matches!(language(51_865, "yue"), Err(SttError::UnknownLanguage { .. })));
        assert!(matches!(language(51_864, "fr"), Err(SttError::EnglishOnly { .. })));
    }

    #[test]
    fn text_survives_encoding_and_comes_back_on_one_clean_line() {
        let vocabulary = Vocabulary::of_words(&["bc", "ab", " a"], 51_865);
        assert_eq!(vocabulary.encode("abc"), [258, 256]);
        let mut tokens = vocabulary.encode("café\n<|endoftext|>");
        tokens.extend([10, 27, 0xC3]);
        assert_eq!(vocabulary.text(&tokens), "café <|endoftext|>");
    }
}
