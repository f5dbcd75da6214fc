//! The example kiosk.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use riposte_documents::{Finding, Library, Options};

use crate::{ENGLISH, answer, model, ready};

static KIOSK: LazyLock<Library> =
    LazyLock::new(|| ready(Options::new(path("documents")), ENGLISH.clone()));

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/kiosk").join(name)
}

fn assert_says(library: &Library, question: &str, fact: &str) {
    let said = answer(library, question);
    assert!(said.as_ref().is_some_and(|(_, said)| said.contains(fact)), "{question}: {said:?}");
}

#[test]
fn its_questions_are_answered_or_declined() {
    assert_eq!(KIOSK.status().problems, []);
    let [mut sourced, mut right, mut declined] = [0; 3];
    for line in std::fs::read_to_string(path("questions.tsv")).unwrap().lines().skip(2) {
        let cells: Vec<_> = line.split('\t').collect();
        match (&cells[2..], answer(&KIOSK, cells[1])) {
            (["{declines}"], None) => declined += 1,
            ([fact, source], Some((found, said))) => {
                sourced += usize::from(found == *source);
                right += usize::from(said.contains(&fact.replace('\\', "")));
            }
            _ => {}
        }
    }
    println!("{sourced} from the right source, {right} right, {declined} declined");
    // One question of slack, as other processors round differently.
    assert!(sourced >= 35 && right >= 34 && declined >= 18, "{sourced} {right} {declined}");
}

#[test]
fn every_faq_question_gets_its_answer_as_written() {
    for row in csv::Reader::from_path(path("documents/faq.csv")).unwrap().records() {
        let row = row.unwrap();
        let written =
            Finding::Faq { answer: row[1].into(), source: format!("faq.csv#{}", &row[0]) };
        assert_eq!(KIOSK.find(&row[0]).unwrap(), written);
    }
}

#[test]
fn small_talk_and_odd_input_find_nothing() {
    let long = "tell me a story ".repeat(2000);
    for question in
        ["How are you?", "Goodbye!", "Who wrote Hamlet?", "Why is the sky blue?", "", "?", &long]
    {
        assert_eq!(answer(&KIOSK, question), None, "{question}");
    }
}

#[test]
fn whispers_spellings_are_understood() {
    assert_says(&KIOSK, "where are the rest rooms", "ground floor");
    assert_says(&KIOSK, " When is the octapus fed.", "2:30");
    assert_says(&KIOSK, "How often does bus twenty-seven come?", "15 minutes");
    assert_says(&KIOSK, "HOW MANY STEPS DOES THE LIGHT HOUSE HAVE", "112");
}

#[test]
fn korean_questions_get_korean_answers() {
    let folder = tempfile::tempdir().unwrap();
    for file in ["faq.csv", "faq-ko.csv"] {
        std::fs::copy(path("documents").join(file), folder.path().join(file)).unwrap();
    }
    let library = ready(Options::new(folder.path()), model("multilingual-minilm-l12-v2"));
    assert_says(&library, "화장실이 어디예요?", "1층");
    assert_says(&library, "Where is the toilet?", "ground floor");
    assert_says(&library, "입장 료가 얼마예요", "14달러");
    assert_says(&library, "사진 찍어도 돼요?", "플래시");
    assert_eq!(answer(&library, "수영장이 있나요?"), None);
    assert_eq!(answer(&library, "오늘 날씨 어때?"), None);
}

#[test]
fn an_english_model_leaves_korean_to_keywords() {
    assert_says(&KIOSK, "화장실이 어디예요?", "1층");
    assert_eq!(answer(&KIOSK, "수영장이 있나요?"), None);
    assert_eq!(answer(&KIOSK, "안녕하세요."), None);
}

#[test]
fn hours_with_no_subject_are_those_of_the_whole_place() {
    for question in ["What time do you close?", "When do you shut?", "When is closing time?"] {
        let (source, said) = answer(&KIOSK, question).expect(question);
        assert!(source.ends_with("Opening hours") && said.contains("5 pm"), "{question}: {said}");
        assert!(!said.contains("cafe"), "{question}: {said}");
    }
    assert_says(&KIOSK, "What time does the cafe close?", "4:30");
    let opening = answer(&KIOSK, "What time do you open?").unwrap().1;
    assert!(opening.starts_with("The museum is open from 10 am"), "{opening}");
}

#[test]
fn an_faq_row_does_not_answer_its_opposite() {
    let folder = tempfile::tempdir().unwrap();
    let rows = "question,answer
        Can I leave my dog?,Yes. The kennel is behind the garage.
        What time is check-in?,From 3 pm.
        When does the pool close?,At 9 pm.
        When does the gym open?,It is open from 6 am to 10 pm.
        When is the first shuttle?,At 7 am. The last one is at 11 pm.
        Is the sauna closed on Mondays?,Yes.";
    std::fs::write(folder.path().join("faq.csv"), rows).unwrap();
    let library = ready(Options::new(folder.path()), ENGLISH.clone());
    for question in [
        "Can I bring my dog?",
        "What time is checkout?",
        "When does the pool open?",
        "Is the sauna open on Mondays?",
    ] {
        assert_eq!(answer(&library, question), None, "{question}");
    }
    assert_says(&library, "Could I leave my dog here?", "kennel");
    assert_says(&library, "When does the gym close?", "10 pm");
    assert_says(&library, "When is the last shuttle?", "11 pm");
    assert_eq!(answer(&KIOSK, "Can I leave my children?"), None);
}
