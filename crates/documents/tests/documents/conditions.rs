//! A day or an age in a question picks its row.

use riposte_documents::{Library, Options};
use tempfile::TempDir;

use crate::{ENGLISH, answer, assert_all, ready};

/// A swimming pool's files, on a Thursday.
fn pool() -> (Library, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let hours = "Opening hours\nMon-Wed: 7am - 6pm\nThu: 7am - 9pm\nFri-Sat: 8am - 3pm\nSun: Closed\n\n\
                 We are closed on public holidays.\n\nSauna\nThe sauna is open to members.";
    let tickets =
        "Ticket,Price\nAdult,$8\nChild under 4,Free\nChild aged 4 to 15,$3\nSenior 67+,$5";
    std::fs::write(folder.path().join("hours.txt"), hours).unwrap();
    std::fs::write(folder.path().join("Tickets.csv"), tickets).unwrap();
    let today = || jiff::civil::date(2027, 1, 7);
    (ready(Options { today, ..Options::new(folder.path()) }, ENGLISH.clone()), folder)
}

fn assert_answers(cases: &[(&str, &str)]) {
    let (library, _folder) = pool();
    for (question, expected) in cases {
        let said = answer(&library, question).map(|(_, said)| said);
        assert_eq!(said.as_deref(), Some(*expected), "{question}");
    }
}

#[test]
fn a_day_picks_its_hours() {
    let week = "Monday to Wednesday: 7am to 6pm. Thursday: 7am to 9pm. Friday to Saturday: 8am to 3pm. Sunday: Closed.";
    assert_answers(&[
        ("When do you open on Tuesday?", "Monday to Wednesday: 7am to 6pm."),
        ("Are you open on Sundays?", "Sunday: Closed."),
        ("What time do you close today?", "Thursday: 7am to 9pm."),
        ("Are you open now?", "Thursday: 7am to 9pm."),
        ("When do you close tomorrow?", "Friday to Saturday: 8am to 3pm."),
        ("When do you close on Monday? >> And on Saturday?", "Friday to Saturday: 8am to 3pm."),
        ("Are you open today? >> What about Sunday?", "Sunday: Closed."),
        ("Are you open at weekends?", "Friday to Saturday: 8am to 3pm. Sunday: Closed."),
        ("What are your opening hours?", week),
    ]);
    assert_all(&pool().0, &[("Is the sauna open today?", ""), ("When does the sauna close?", "")]);
}

#[test]
fn an_age_picks_its_price() {
    assert_answers(&[
        ("How much is a ticket for my 2 year old?", "For Child under 4, the price is Free."),
        ("What's the price for a four-year-old?", "For Child aged 4 to 15, the price is $3."),
        ("How much does a 70 year old pay?", "For Senior 67+, the price is $5."),
        (
            "How much is a ticket for my 2 year old? >> And for a 9 year old?",
            "For Child aged 4 to 15, the price is $3.",
        ),
        ("How much is an adult ticket? >> And for seniors?", "For Senior 67+, the price is $5."),
        ("How much is a ticket for a 30 year old?", "For Adult, the price is $8."),
    ]);
}

#[test]
fn a_file_about_a_part_of_the_place_does_not_give_it_the_whole_places_hours() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text| std::fs::write(folder.path().join(name), text).unwrap();
    write("visit.md", "# Elm Museum\n## Opening hours\n- Mon-Fri: 9am - 6pm\n- Sat-Sun: Closed");
    write("cafe.md", "# Cafe menu\n## Service\nThe cafe closes at 3 pm.");
    let library = ready(Options::new(folder.path()), ENGLISH.clone());
    assert_eq!(
        answer(&library, "When does the cafe close?").unwrap().1,
        "The cafe closes at 3 pm."
    );
}

#[test]
fn the_hours_of_the_parts_do_not_stand_for_those_of_the_whole() {
    let folder = tempfile::tempdir().unwrap();
    let text = "# Opening hours\n\nThe building is open daily from 6:00 to 23:00.\n\n\
        | Service | Monday to Friday | Saturday |\n|---|---|---|\n\
        | Post room | 9:00-17:00 | 9:00-12:00 |\n| Canteen | 8:00-15:00 | 10:00-14:00 |\n";
    std::fs::write(folder.path().join("a.md"), text).unwrap();
    assert_all(
        &ready(Options::new(folder.path()), ENGLISH.clone()),
        &[("When do you open?", "6:00"), ("When does the canteen open on Saturday?", "10:00")],
    );
}

#[test]
fn a_list_of_days_and_holidays_is_no_part_of_the_place() {
    let folder = tempfile::tempdir().unwrap();
    let text = "# Opening hours\n\nWe are open from 9 to 5.\n\n\
        Saturday, Sunday and bank holidays: 10am to 4pm\n";
    std::fs::write(folder.path().join("a.md"), text).unwrap();
    let library = ready(Options::new(folder.path()), ENGLISH.clone());
    assert_all(&library, &[("When do you open on Sunday?", "10am")]);
}
