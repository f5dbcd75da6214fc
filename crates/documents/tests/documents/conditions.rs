//! A day, an age or a code in a question picks its row.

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
    assert_all(
        &pool().0,
        &[("Is the sauna open today?", ""), ("Is the sauna open on Sunday?", "")],
    );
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

#[test]
fn short_ranges_of_ages_are_read_and_a_course_is_not_the_ticket() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text| std::fs::write(folder.path().join(name), text).unwrap();
    write(
        "prices.csv",
        "Ticket,Price\nAdult skate,$11\nYouth skate (6-17),$7\nUnder 6s,Free\nSenior skate (60+),$8",
    );
    write(
        "faq.txt",
        "Q: Do you run hockey camps?\nA: Yes, for kids aged 7 to 14. A week costs $90.",
    );
    assert_all(
        &ready(Options::new(folder.path()), ENGLISH.clone()),
        &[
            ("How much for my 4 year old?", "Free"),
            ("How much is it for a 9 year old?", "$7"),
            ("I'm 72, how much is a ticket?", "$8"),
            ("How much is an adult skate? >> And for a kid?", "$7"),
            ("How much is hockey camp for a 9 year old?", "$90"),
        ],
    );
}

#[test]
fn an_event_on_several_days_gets_each_or_the_one_asked_about() {
    let folder = tempfile::tempdir().unwrap();
    let rows = "Class,Day,Time\nYoga,Mon,9:00\nSpin,Tue,7:00\nYoga,Fri,18:00";
    std::fs::write(folder.path().join("classes.csv"), rows).unwrap();
    let library = ready(Options::new(folder.path()), ENGLISH.clone());
    let said = |question| answer(&library, question).unwrap().1;
    assert_eq!(said("When is yoga?"), "Yoga is on Monday at 9:00. Yoga is on Friday at 18:00.");
    assert_eq!(said("What time is yoga on Friday?"), "Yoga is on Friday at 18:00.");
}

#[test]
fn a_part_that_is_in_the_places_name_gets_only_its_own_hours() {
    let folder = tempfile::tempdir().unwrap();
    let page = "# Elm Harbour Office\n## Opening hours\n| Area | Mon-Fri | Saturday |\n|---|---|---|\n\
                | Office | 9am-5pm | 9am-1pm |\n| Slipway | 6am-9pm | 6am-8pm |";
    std::fs::write(folder.path().join("visit.md"), page).unwrap();
    let library = ready(Options::new(folder.path()), ENGLISH.clone());
    let said = answer(&library, "When does the office close on Saturday?").unwrap().1;
    assert_eq!(said, "Saturday, Office: 9am to 1pm.");
}

#[test]
fn a_code_that_is_not_listed_does_not_get_anothers_row() {
    let folder = tempfile::tempdir().unwrap();
    let faults = "Code,Meaning\nE04,The door is open\nE07,The filter is blocked";
    std::fs::write(folder.path().join("Error codes.csv"), faults).unwrap();
    let library = ready(Options::new(folder.path()), ENGLISH.clone());
    let said = answer(&library, "What does error code E07 mean?").unwrap().1;
    assert!(said.contains("filter") && !said.contains("door"), "{said}");
    assert!(answer(&library, "What does error code F07 mean?").is_none());
}
