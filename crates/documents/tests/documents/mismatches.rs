//! Questions that are worded like an entry, and ask something else.

use riposte_documents::Options;

use crate::{ENGLISH, assert_all, ready};

const ROWS: &str = "question,answer
    Which trains carry bicycles?,The 9:10 and the 11:40 carry bicycles.
    Which seats can't be reserved?,Those in coach F.
    Where does tram 14 leave from?,From the south side.
    How do I switch on the reading light?,Press the yellow button.
    How do I fold the table?,Lift it until it clicks.
    Where do platforms 3 to 6 and 9 lead?,To the east footbridge.
    Is there a lift at gate C12?,Yes.
    Where is the Rose Lounge?,On the first floor.
    What time is check-in?,From 3 pm.
    When does the pool close?,At 9 pm.
    When is the first shuttle?,At 7 am. The last one is at 11 pm.
    Can I leave my dog?,Yes. The kennel is behind the garage.
    How do I upload photos?,Use the blue cable.
    How do I import contacts?,Open the address book.
    Is the sauna closed on Mondays?,Yes.";

fn assert_in_rows(cases: &[(&str, &str)]) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("faq.csv"), ROWS).unwrap();
    assert_all(&ready(Options::new(folder.path()), ENGLISH.clone()), cases);
}

#[test]
fn a_negation_another_number_or_another_name_is_no_match() {
    assert_in_rows(&[
        ("Which trains don't carry bicycles?", ""),
        ("Which seats can be reserved?", ""),
        ("Where does tram 41 leave from?", ""),
        ("How do I switch the reading light off?", ""),
        ("How do I unfold the table?", ""),
        ("Which trains carry bicycles in 2031?", ""),
        ("Where is the B2 Lounge?", ""),
        ("Where does platform 7 lead?", ""),
        ("Is there a lift at gate C1?", ""),
        ("Where is the Garden Lounge?", ""),
        ("What time is checkout?", ""),
        ("When does the pool open?", ""),
        ("How do I download photos?", ""),
        ("How do I export contacts?", ""),
    ]);
}

#[test]
fn a_rewording_still_is() {
    assert_in_rows(&[
        ("What trains take bicycles?", "9:10"),
        ("Which seats cannot be reserved?", "coach F"),
        ("Where does tram fourteen go from?", "south"),
        ("Where does platform 4 lead?", "footbridge"),
        ("Where does platform 9 lead?", "footbridge"),
        ("How do I turn the reading light on?", "yellow"),
        ("Could I leave my dog here?", "kennel"),
        ("When is the last shuttle?", "11 pm"),
    ]);
}

#[test]
fn a_yes_to_another_wording_comes_with_its_own_question() {
    assert_in_rows(&[
        ("Is the sauna open on Mondays?", "Is the sauna closed on Mondays? Yes."),
        ("Can I bring my dog?", "Can I leave my dog? Yes. The kennel"),
    ]);
}

#[test]
fn a_row_that_a_table_lacks_is_not_answered_with_another() {
    let folder = tempfile::tempdir().unwrap();
    let table = "# Boarding\n\n| Animal | Fee |\n|---|---|\n| Dog | $30 |\n| Cat | $20 |\n\
                 | Rabbit | $12 |\n| Parrot | $9 |\n\n# Parking\n\n| Vehicle | Fee |\n|---|---|\n\
                 | Car | $5 |\n| Van | $8 |\n| Bus | $20 |\n| Motorcycle | $2 |\n";
    std::fs::write(folder.path().join("a.md"), table).unwrap();
    assert_all(
        &ready(Options::new(folder.path()), ENGLISH.clone()),
        &[
            ("How much is it to board a pigeon?", ""),
            ("How much is it to board a bunny?", "$12"),
            ("How much is it to board a puppy?", "$30"),
            ("How much is it to park a motorbike?", "$2"),
        ],
    );
}

#[test]
fn a_real_word_is_not_taken_for_a_misspelling() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.txt"), "The painter is in room 4.").unwrap();
    assert_all(
        &ready(Options::new(folder.path()), ENGLISH.clone()),
        &[("Where is the printer?", ""), ("Where is the paintter?", "room 4")],
    );
}
