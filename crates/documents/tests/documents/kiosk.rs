//! The example kiosk.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use riposte_documents::{Answer, Library, Options};

use crate::{ENGLISH, answer, assert_all, model, ready};

/// On a Thursday.
static KIOSK: LazyLock<Library> = LazyLock::new(|| {
    let today = || jiff::civil::date(2027, 1, 7);
    ready(Options { today, ..Options::new(path("documents")) }, ENGLISH.clone())
});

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
    assert!(sourced >= 36 && right >= 36 && declined >= 19, "{sourced} {right} {declined}");
}

#[test]
fn every_faq_question_gets_its_answer_as_written() {
    for row in csv::Reader::from_path(path("documents/faq.csv")).unwrap().records() {
        let row = row.unwrap();
        let sources = vec![format!("faq.csv#{}", &row[0])];
        let written = Answer { text: row[1].into(), sources, is_faq: true };
        assert_eq!(KIOSK.find(&row[0]).unwrap().answer, Some(written));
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
    assert_says(&KIOSK, "Do you ever stay open late?", "Thursdays");
    let opening = answer(&KIOSK, "What time do you open?").unwrap().1;
    assert!(opening.starts_with("The museum is open from 10 am"), "{opening}");
}

#[test]
fn a_condition_is_not_ignored() {
    assert_all(
        &KIOSK,
        &[
            ("How much is a ticket for my 3 year old?", "free"),
            ("How much is a ticket for my 8 year old?", "$6"),
            ("When does the gift shop close?", ""),
            ("Are you open on Monday?", "closed on Mondays"),
        ],
    );
    let today = answer(&KIOSK, "What time do you close today?").unwrap().1;
    assert!(today.contains("8 pm") && !today.contains("5 pm"), "{today}");
}

#[test]
fn a_follow_up_keeps_its_subject() {
    assert_all(
        &KIOSK,
        &[
            ("When does the museum open? >> And on Sundays?", "10 am"),
            ("Where is the cafe? >> When does it close?", "4:30"),
            ("Where is the gift shop? >> When does it close?", ""),
            ("Where can I park my car? >> How much does it cost?", "$4"),
            ("Is there a sauna? >> How much is it?", ""),
            ("Is there a sauna? >> And the price?", ""),
            ("How much is a ticket? >> What about parking?", "$4"),
            ("Where is the lighthouse? >> How many steps does it have?", "112"),
            ("When are the guided tours? >> How long do they last?", "50 minutes"),
            ("Where are the restrooms? >> How much does it cost to park?", "$4"),
            ("Where are the restrooms? >> And is there wifi?", "Tide Guest"),
        ],
    );
}

#[test]
fn questions_about_the_place_are_told_from_chat() {
    let is_about = |question: &&str| KIOSK.find(question).unwrap().is_about_the_place;
    let local = [
        "Do you have a notary?",
        "Who is the manager?",
        "When is chess club?",
        "Can I rent a stroller?",
        "What does a locker cost?",
    ];
    assert_eq!(local.into_iter().find(|it| !is_about(it)), None);
    let general = [
        "How are you?",
        "Who wrote Hamlet?",
        "Why is the sky blue?",
        "Can you tell me a joke?",
        "What is the capital of Peru?",
        "How do I boil an egg?",
    ];
    assert_eq!(general.into_iter().find(is_about), None);
}

#[test]
fn topics_are_headings_from_every_file() {
    let topics = ["Tide Hall", "Cafe", "Opening hours", "Rock Pool", "Shop", "Tickets"];
    assert_eq!(KIOSK.topics("What can I ask?"), topics);
    assert!(KIOSK.topics("뭘 물어볼 수 있어요?").contains(&"화장실".into()));
}

#[test]
fn without_the_reader_plain_questions_are_still_answered() {
    let library =
        Library::open(Options::new(path("documents")), ENGLISH.clone(), None, None).unwrap();
    assert!(library.wait_until_ready(crate::LONG));
    assert_all(
        &library,
        &[
            ("Where are the restrooms?", "ground floor"),
            ("When is the octopus fed?", "2:30"),
            ("Is there a sauna?", ""),
        ],
    );
}
