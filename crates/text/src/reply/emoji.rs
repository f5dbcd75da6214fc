//! Removes emoji and other pictures, which espeak-ng would read out by name.

use super::Filter;

const EMOJI_STYLE: char = '\u{FE0F}';
const KEYCAP: char = '\u{20E3}';

#[derive(Debug, Default)]
pub(super) struct Emoji {
    /// A digit, `#` or `*`, which the next character may turn into a keycap.
    key: Option<char>,
    after_word: bool,
    after_picture: bool,
}

impl Emoji {
    fn emit(&mut self, c: char, out: &mut String) {
        if self.after_picture && self.after_word && c.is_alphanumeric() {
            out.push(' ');
        }
        self.after_picture = false;
        self.after_word = c.is_alphanumeric() || matches!(c, '.' | ',' | '!' | '?');
        out.push(c);
    }
}

impl Filter for Emoji {
    fn push(&mut self, c: char, out: &mut String) {
        match c {
            '\u{FE00}'..=EMOJI_STYLE | '\u{200D}' => return,
            KEYCAP => self.key = None,
            _ => self.finish(out),
        }
        match c {
            '0'..='9' | '#' | '*' => self.key = Some(c),
            '‼' => self.emit('!', out),
            '⁉' => self.emit('?', out),
            c if is_picture(c) => self.after_picture = true,
            c => self.emit(c, out),
        }
    }

    fn finish(&mut self, out: &mut String) {
        if let Some(key) = self.key.take() {
            self.emit(key, out);
        }
    }
}

/// Whole Unicode blocks, so that emoji added to them later are covered too.
fn is_picture(c: char) -> bool {
    let accidental = matches!(c, '♭' | '♮' | '♯');
    !accidental
        && matches!(c,
            KEYCAP | '©' | '®' | '™' | 'ℹ' | 'Ⓜ' | '⤴' | '⤵' | '〰' | '〽' | '㊗' | '㊙'
            | '\u{2190}'..='\u{21FF}' // arrows
            | '\u{2300}'..='\u{23FF}' // clocks and media buttons
            | '\u{2500}'..='\u{27BF}' // boxes, shapes, symbols and dingbats
            | '\u{2B00}'..='\u{2BFF}' // stars and more arrows
            | '\u{E000}'..='\u{F8FF}' // private use
            | '\u{1F000}'..='\u{1FAFF}' // emoji proper, flags and skin tones
        )
}
