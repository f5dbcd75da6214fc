//! Cutting a reply into chunks never changes how it is read.

use fastrand::Rng;
use riposte_text::{ReplyStream, for_voice, speakable};

use crate::{chunks, first_release};

const ENGLISH: &str = "$3.5 million|March 3, 2024|8:30 p.m. EST|5 km|555 123 4567|221 Baker St|\
    (415) 555-0132|+44 20 7946 0958|the 4th of July, 1776|Sept. 9|9 Pine Dr., Salem, OR 97301|\
    1 1/2 tsp|a $20|9 a.m. - 5 p.m.|12 fl. oz|25 times 50 is 1250|code is 4821|\
    Henry VIII|No. 5|40 USD|44 B.C|72 °F|1250 soldiers|1 250 000|5 ft 10 in|Tue, Mar 4";
const KOREAN: &str =
    "3시 30분|1만 5천 원|2 개|3번 출구|2024. 3. 5|010 2345 6789|9시 – 6시|5 km|3대 1";
const PROSE: &str = "it|is|The|we|may|March|a|the|in|people|Then|OK|of|네|오늘은|시작";

fn pick<'a>(random: &mut Rng, choices: &'a str) -> &'a str {
    random.choice(choices.split('|').collect::<Vec<_>>()).expect("a choice")
}

/// The chunks when playback is about to run dry after every character.
fn hurried(first_words: usize, text: &str) -> Vec<String> {
    let mut reply = ReplyStream::new(first_words);
    let mut said = Vec::new();
    for piece in text.split_inclusive(|_| true) {
        said.extend(reply.push(piece));
        said.extend(reply.hurry());
    }
    said.extend(reply.finish());
    said
}

#[test]
fn chunks_are_read_as_the_whole_would_be() {
    let mut random = Rng::with_seed(5);
    for round in 0..600 {
        let (language, numbers) = if round % 3 == 0 { ("ko", KOREAN) } else { ("en", ENGLISH) };
        let mut text = String::from("So");
        for _ in 0..random.usize(1..24) {
            text += pick(&mut random, " | | | | | |, |. |? |: ");
            let source = if random.bool() { numbers } else { PROSE };
            text += pick(&mut random, source);
        }
        text.push('.');
        let first_words = random.usize(..5);
        for found in [chunks(first_words, &text), hurried(first_words, &text)] {
            let spoken: Vec<_> = found.iter().map(|chunk| for_voice(chunk, language)).collect();
            assert_eq!(spoken.join(" "), for_voice(&text, language), "{found:?}");
        }
    }
}

#[test]
fn what_is_read_as_one_stays_in_one_chunk() {
    for number in ENGLISH.split('|').chain(KOREAN.split('|')) {
        for first_words in 1..5 {
            let text = format!("Try {number} now and then.");
            for found in [chunks(first_words, &text), hurried(first_words, &text)] {
                assert!(found.iter().any(|chunk| chunk.contains(number)), "{found:?}");
            }
        }
    }
}

#[test]
fn only_a_word_that_can_introduce_a_number_waits_and_for_one_letter() {
    for (text, chunk, needed) in [
        ("Paris is lovely.", "Paris is", "Paris is "),
        ("OK, then.", "OK,", "OK,"),
        ("In March, it rains.", "In March,", "In March,"),
        ("In March it rains.", "In March", "In March i"),
        ("Your room faces south.", "Your room", "Your room f"),
        ("서울은 오늘 맑아요.", "서울은 오늘", "서울은 오늘 "),
    ] {
        assert_eq!(first_release(2, text), (chunk.to_owned(), needed));
    }
}

#[test]
fn any_text_is_read_in_bounded_space_with_no_digit_left() {
    let parts = "0|1|2|9|12|000|2024|99999999999999999999999| | |,|.|:|/|-|–|+|$|%|(|)|'|½|°|^|=|<|\
        #|x|s|th|km|in|p.m|May|St|N|a|the|é|시|만|제|번|월|\u{A0}|\n|😀";
    let mut random = Rng::with_seed(6);
    let noise = (0..6000).map(|_| (0..12).map(|_| pick(&mut random, parts)).collect::<String>());
    let runs = ["7", "1,000", "1.", "1-", "1 ", "1+", "$", "A", "1만"].map(|run| run.repeat(3000));
    for text in noise.chain(runs) {
        for language in ["en", "ko"] {
            let spoken = speakable(&text, language);
            assert!(!spoken.contains(|c: char| c.is_ascii_digit()), "{text:?} gave {spoken:?}");
            assert!(spoken.len() <= 24 * text.len(), "{text:?}");
        }
        assert_eq!(speakable(&text, "de"), text);
    }
}
