//! The real vocabularies. The expected ids are those of Hugging Face's `tokenizers`.

use unicode_normalization::UnicodeNormalization;

use super::Tokenizer;
use super::character_map::CharacterMap;
use crate::gguf::Gguf;

fn load(id: &str) -> Tokenizer {
    Tokenizer::load(&Gguf::open(&riposte_testkit::model_file(id, "model.gguf")).unwrap()).unwrap()
}

const ACCENTS: &str = "Crème BRÛLÉE, s'il vous plaît!";
const KOREAN: &str = "화장실이 어디예요?";
const PUNCTUATION: &str = "“$4.50”—東京…";
const INVISIBLE: &str = "a\tb\u{a0}c\u{200b}d\u{1b}e";
const RARE: &str = "ｆｕｌｌ ﬁ ½ 🦩🦩 unaffable";

/// Also checks that text which spells a special token does not become one.
#[track_caller]
fn assert_splits(tokenizer: &Tokenizer, brackets: [u32; 2], cases: [(&str, &[u32]); 5]) {
    for (text, ids) in cases {
        assert_eq!(tokenizer.tokenize(text, 64), [&brackets[..1], ids, &brackets[1..]].concat());
        assert_eq!(tokenizer.tokenize(text, 4), [brackets[0], ids[0], ids[1], brackets[1]]);
    }
    assert_eq!(tokenizer.tokenize(" \n", 64), brackets);
    let typed = tokenizer.tokenize("[CLS] [SEP] <s> </s> a</s>", 64);
    assert_eq!(typed.iter().filter(|id| brackets.contains(id)).count(), 2);
}

#[test]
fn word_piece_splits_as_the_original_does() {
    let cases: [(_, &[u32]); 5] = [
        (
            ACCENTS,
            &[
                13675, 21382, 7987, 9307, 2063, 1010, 1055, 1005, 6335, 29536, 2271, 20228, 4886,
                2102, 999,
            ],
        ),
        (KOREAN, &[1469, 30012, 30000, 30006, 30025, 29997, 30019, 30022, 29999, 30019, 100, 1029]),
        (PUNCTUATION, &[1523, 1002, 1018, 1012, 2753, 1524, 1517, 1879, 1755, 1529]),
        (INVISIBLE, &[1037, 1038, 3729, 2063]),
        (RARE, &[100, 1984, 1092, 100, 14477, 20961, 3468]),
    ];
    assert_splits(&load("all-minilm-l6-v2"), [101, 102], cases);
}

#[test]
fn unigram_splits_as_the_original_does() {
    let cases: [(_, &[u32]); 5] = [
        (
            ACCENTS,
            &[41802, 23846, 23856, 139497, 140835, 647, 4, 91, 25, 379, 1023, 3412, 25331, 38],
        ),
        (KOREAN, &[223150, 469, 99302, 17320, 5144, 32]),
        (PUNCTUATION, &[52, 4369, 617, 5, 2525, 63, 2451, 22888, 27]),
        (INVISIBLE, &[10, 876, 501, 8]),
        (RARE, &[4393, 809, 78660, 6, 3, 220, 4902, 2886]),
    ];
    let tokenizer = load("multilingual-minilm-l12-v2");
    assert_splits(&tokenizer, [0, 2], cases);
    // Text that has been through a Mac often has its letters taken apart.
    for text in [ACCENTS, KOREAN] {
        let decomposed: String = text.nfd().collect();
        assert_eq!(tokenizer.tokenize(&decomposed, 64), tokenizer.tokenize(text, 64));
    }
}

#[test]
fn a_character_map_that_points_outside_itself_replaces_nothing() {
    assert!(CharacterMap::parse(&[9, 0, 0, 0, 0]).is_none());
    // From the root, `a` leads to a leaf whose value lies beyond the trie.
    let units = [8, 0x60 << 10, u32::from(b'a') | 1 << 8 | 500 << 10];
    let map = CharacterMap::parse(units.map(u32::to_le_bytes).as_flattened()).unwrap();
    assert_eq!(map.apply("ab\0"), "ab\0");
}
