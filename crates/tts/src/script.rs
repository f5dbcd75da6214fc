//! Divides a chunk among languages by its writing, as a voice spells out or skips a foreign script.

use std::ops::RangeInclusive;

#[derive(PartialEq)]
struct Script {
    letters: &'static [RangeInclusive<char>],
    /// Whisper's codes for the languages written in it, the commonest first.
    languages: &'static [&'static str],
}

/// Every language that no other script lists is written in this one.
const LATIN: Script = Script {
    letters: &['A'..='Z', 'a'..='z', 'À'..='ɏ', 'Ḁ'..='ỹ'],
    languages: &["en", "sr"],
};
const GREEK: Script = Script { letters: &['\u{370}'..='\u{3ff}'], languages: &["el"] };
const KANA: Script = Script { letters: &['ぁ'..='ゖ', 'ァ'..='ヺ'], languages: &["ja"] };
const HAN: Script = Script { letters: &['\u{3400}'..='\u{9fff}'], languages: &["zh", "yue", "ja"] };

/// A word that mixes scripts belongs to the first of them here.
const SCRIPTS: &[Script] = &[
    Script {
        letters: &['가'..='힣', '\u{1100}'..='\u{11ff}', 'ㄱ'..='ㅣ'], languages: &["ko"]
    },
    KANA,
    HAN,
    Script {
        letters: &['\u{400}'..='\u{52f}'],
        languages: &["ru", "uk", "bg", "sr", "mk", "be", "kk", "tt", "ba", "mn", "tg"],
    },
    Script { letters: &['\u{530}'..='\u{58f}'], languages: &["hy"] },
    Script { letters: &['\u{590}'..='\u{5ff}'], languages: &["he", "yi"] },
    Script { letters: &['\u{600}'..='\u{6ff}'], languages: &["ar", "fa", "ur", "sd", "ps"] },
    Script { letters: &['\u{900}'..='\u{97f}'], languages: &["hi", "mr", "ne", "sa"] },
    Script { letters: &['\u{980}'..='\u{9ff}'], languages: &["bn", "as"] },
    Script { letters: &['\u{a00}'..='\u{a7f}'], languages: &["pa"] },
    Script { letters: &['\u{a80}'..='\u{aff}'], languages: &["gu"] },
    Script { letters: &['\u{b80}'..='\u{bff}'], languages: &["ta"] },
    Script { letters: &['\u{c00}'..='\u{c7f}'], languages: &["te"] },
    Script { letters: &['\u{c80}'..='\u{cff}'], languages: &["kn"] },
    Script { letters: &['\u{d00}'..='\u{d7f}'], languages: &["ml"] },
    Script { letters: &['\u{d80}'..='\u{dff}'], languages: &["si"] },
    Script { letters: &['\u{e00}'..='\u{e7f}'], languages: &["th"] },
    Script { letters: &['\u{1000}'..='\u{109f}'], languages: &["my"] },
    Script { letters: &['\u{10a0}'..='\u{10ff}'], languages: &["ka"] },
    Script { letters: &['\u{1200}'..='\u{137f}'], languages: &["am"] },
    GREEK,
    LATIN,
];

impl Script {
    fn of(word: &str) -> Option<&'static Self> {
        // A Greek letter alone is a symbol, as in "π" or "µm".
        SCRIPTS.iter().find(|script| script.count(word) > usize::from(**script == GREEK))
    }

    fn count(&self, text: &str) -> usize {
        let is_ours = |c: &char| c.is_alphabetic() && self.letters.iter().any(|r| r.contains(c));
        text.chars().filter(is_ours).count()
    }

    fn is_read_in(&self, language: &str) -> bool {
        let lists = |script: &Self| script.languages.contains(&language);
        lists(self) || *self == LATIN && !SCRIPTS.iter().any(lists)
    }
}

/// The parts of `text` in order, each with a language that can read it: `chosen` if it can, else
/// the first of `voiced` that can, else the script's commonest.
pub fn passages<'a>(
    text: &'a str,
    chosen: &'a str,
    voiced: &'a [String],
) -> Vec<(&'a str, &'a str)> {
    let words = || text.split_inclusive(char::is_whitespace);
    let latin = words().filter(|word| Script::of(word) == Some(&LATIN)).count();
    let other = words().filter_map(Script::of).count() - latin;
    // Every voice manages a name or a unit in Latin letters, so those stay with their sentence.
    let latin_is_incidental =
        if LATIN.is_read_in(chosen) { latin < other } else { other > 0 || latin < 2 };
    let is_japanese = KANA.count(text) > 0;
    let reader = |word| {
        let script = match Script::of(word)? {
            script if *script == LATIN && latin_is_incidental => return None,
            script if *script == HAN && is_japanese => &KANA,
            script => script,
        };
        let mut preferred = std::iter::once(chosen).chain(voiced.iter().map(String::as_str));
        Some(preferred.find(|language| script.is_read_in(language)).unwrap_or(script.languages[0]))
    };

    let mut passages = Vec::new();
    let mut current = words().find_map(reader).unwrap_or(chosen);
    let (mut start, mut end) = (0, 0);
    for word in words() {
        if let Some(next) = reader(word).filter(|next| *next != current) {
            passages.push((current, &text[start..end]));
            (current, start) = (next, end);
        }
        end += word.len();
    }
    passages.push((current, &text[start..]));
    passages
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_script_goes_to_a_language_that_reads_it() {
        let voiced = ["de".to_owned(), "uk".to_owned()];
        for (chosen, text, expected) in [
            ("en", "It is 3 µm, or 2 π.", "en"),
            ("fr", "Ça coûte 3 €.", "fr"),
            ("ko", "1234.", "ko"),
            ("en", "", "en"),
            ("en", "3 분 남았어요.", "ko"),
            ("en", "Wi-Fi 비밀번호는 1234입니다.", "ko"),
            ("en", "Say 안녕하세요 to greet them.", "en ko en"),
            ("ko", "Guest Wi-Fi 쓰세요.", "ko"),
            ("ko", "Wi-Fi,", "ko"),
            ("ko", "Wir öffnen um 9.", "de"),
            ("en", "今天是晴天。", "zh"),
            ("yue", "今天是晴天。", "yue"),
            ("zh", "東京 はいい天気です。", "ja"),
            ("en", "Добрий день.", "uk"),
            ("bg", "Добър ден.", "bg"),
            ("sr", "Dobar dan.", "sr"),
            ("en", "Ο καιρός είναι καλός.", "el"),
        ] {
            let (languages, parts): (Vec<_>, String) =
                passages(text, chosen, &voiced).into_iter().unzip();
            assert_eq!((languages.join(" ").as_str(), parts.as_str()), (expected, text));
        }
    }
}
