//! Puts a row into words. Values stay as the table shows them.
//!
//! Columns with English names make English sentences. Others are said as "Subject: name value".

use super::column::{Column, Role};
use super::value::{CURRENCIES, Value};
use crate::read::lines::is_punctuated;
use crate::read::outline::with_full_stop;
use crate::weekdays;
use crate::words::{has, tokens};

/// More facts than this make another sentence.
const MAX_FACTS: usize = 4;
/// In bytes. A row's notes are found together with the rest of it, up to this length.
const MAX_JOINED: usize = 300;
const MIN_PROSE_WORDS: usize = 9;
/// A place that opens with one of these needs no preposition.
const PREPOSITIONS: &str = "in on at by near next beside behind opposite under above below between \
                            beyond past along across within";
/// Under a column such as "Pool", these say whether and not where.
const NOT_NAMES: &str = "yes no y n none included extra free online tbc tba tbd n/a ✓ ✔";
const ADVERBS: &str = "upstairs downstairs indoors outdoors inside outside";

static UNNAMED: Column = Column { name: String::new(), unit: String::new(), role: Role::Unknown };

struct Fact<'a> {
    column: &'a Column,
    text: String,
    value: Value,
}

/// What the row is one of ("Ticket"), and its passages.
pub(super) fn of<'a>(columns: &'a [Column], cells: &[&str]) -> (&'a str, Vec<String>) {
    let facts = cells.iter().enumerate().filter(|(_, cell)| cell.contains(|c| !"-–— ".contains(c)));
    let mut facts: Vec<_> =
        facts.map(|(at, cell)| Fact::new(columns.get(at).unwrap_or(&UNNAMED), cell)).collect();
    if facts.len() > 2 {
        facts.retain(|fact| fact.column.role != Role::Serial || fact.value != Value::Number);
    }
    facts.dedup_by(|a, b| a.column.name == b.column.name && a.text == b.text);
    if facts.is_empty() {
        return ("", Vec::new());
    }
    let subject = facts.remove(subject_of(&facts));
    let is_english = columns.iter().any(|column| column.is_known() && column.role != Role::Serial)
        && !columns
            .iter()
            .any(|column| column.name.contains(|c: char| c.is_alphabetic() && !c.is_ascii()));
    let name = subject.as_subject();
    let (prose, mut facts): (Vec<_>, Vec<_>) = facts.into_iter().partition(Fact::is_prose);

    let mut texts = Vec::new();
    // A timetable has a column for each day, and a question is about one of them.
    for fact in facts.extract_if(.., |fact| fact.is_for_a_day()) {
        let day = weekdays::in_full(&fact.column.name);
        texts.push(format!("{day}, {name}: {}", fact.spoken()));
    }
    let predicate = if is_english { predicate(&mut facts) } else { None };
    let opening = if subject.value.is_day() { "On" } else { "For" };
    let mut first = predicate.map(|predicate| match subject.value {
        Value::Weekday | Value::Date => format!("On {name}, it {predicate}"),
        _ => format!("{name} {predicate}"),
    });
    // People ask for the hospital, and not for route 3, so each later sentence has that too.
    let known_as = facts.first().filter(|it| subject.is_code() && it.could_be_a_title());
    let later_name = known_as.map_or(name.clone(), |it| format!("{name} ({})", it.text));
    for (number, facts) in facts.chunks(MAX_FACTS).enumerate() {
        let name = if number == 0 { &name } else { &later_name };
        let is_named = |fact: &Fact| !fact.column.name.is_empty();
        texts.push(if is_english && facts.iter().all(is_named) {
            let clauses = listed(facts.iter().map(Fact::clause).collect());
            match first.take() {
                Some(first) if facts.len() > 1 => format!("{first}, {clauses}"),
                Some(first) => format!("{first}, and {clauses}"),
                None => format!("{opening} {name}, {clauses}"),
            }
        } else {
            format!("{name}: {}", facts.iter().map(Fact::labelled).collect::<Vec<_>>().join(", "))
        });
    }
    let mut texts: Vec<_> = first.into_iter().chain(texts).map(with_full_stop).collect();
    for fact in prose {
        let text = with_full_stop(fact.as_note());
        match texts.last_mut() {
            Some(last) if last.len() + text.len() <= MAX_JOINED => last.extend([" ", &text]),
            _ => texts.push(format!("{name}: {text}")),
        }
    }
    (&subject.column.name, texts)
}

/// A line of opening hours: "Monday to Thursday: 9am to 8pm" for "Mon-Thu: 9am - 8pm".
pub(in crate::read) fn with_days_in_full(line: String) -> String {
    let end = line.find(|c: char| c == ':' || c.is_ascii_digit()).unwrap_or(0);
    let (days, hours) = line.split_at(end);
    if !weekdays::are_all_of(days) || !hours.starts_with(':') && Value::of(hours) != Value::Time {
        return line;
    }
    let hours = hours.trim_start_matches([':', ' ']);
    let spoken = range(hours).filter(|_| Value::of(hours) == Value::Time);
    format!(
        "{}: {}",
        weekdays::in_full(days.trim_end_matches([' ', '-', '–'])),
        spoken.as_deref().unwrap_or(hours)
    )
}

/// The cell under a name like "Event". Or else the first, unless it says when, is a price or is a
/// note, and a later one says what.
fn subject_of(facts: &[Fact]) -> usize {
    let is_when = |fact: &Fact| fact.value.is_day() || fact.value == Value::Time;
    let is_thing = |fact: &Fact| {
        let is_named =
            matches!(fact.column.role, Role::Noun | Role::Unknown) && !fact.column.name.is_empty();
        fact.value == Value::Text
            && is_named
            && !fact.is_for_a_day()
            && !fact.is_prose()
            && !fact.text.starts_with(char::is_numeric)
    };
    let says_when = |fact: &Fact| is_when(fact) && fact.column.is_known();
    let first = facts.iter().position(|fact| !says_when(fact));
    let named = facts
        .iter()
        .position(|fact| fact.column.role == Role::Subject && fact.value == Value::Text);
    let is_detail = facts[0].column.role == Role::Note || facts[0].value == Value::Price;
    let first = if is_detail { facts.iter().position(is_thing) } else { first };
    named
        .or(first.filter(|&at| (is_detail || facts.len() > 2) && is_thing(&facts[at])))
        .unwrap_or(0)
}

/// "Is on Monday at 9:00 in Room 4", or "opens at 9:00". The facts that it uses are removed.
fn predicate(facts: &mut Vec<Fact>) -> Option<String> {
    let mut take = |role, fits: fn(&Fact) -> bool| {
        let at = facts.iter().position(|fact| fact.column.role == role && fits(fact))?;
        Some(facts.remove(at).text)
    };
    let is_time = |fact: &Fact| fact.value == Value::Time && !fact.is_closed();
    let is_when =
        |fact: &Fact| fact.value.is_day() || fact.value == Value::Time && !fact.is_closed();
    let closed = [Role::Opens, Role::Closes, Role::Time, Role::Noun]
        .map(|role| take(role, |fact| fact.is_closed_hours()));
    let opens = take(Role::Opens, is_time).map(|time| match range(&time) {
        Some(range) => format!("is open from {range}"),
        None => format!("opens at {time}"),
    });
    let closes = take(Role::Closes, is_time).map(|time| format!("closes at {time}"));
    let closed = closed.iter().any(Option::is_some).then(|| "is closed".to_owned());
    let verbs: Vec<_> = [closed, opens, closes].into_iter().flatten().collect();

    let mut phrases = Vec::new();
    while let Some(day) = take(Role::Day, |fact| fact.value.is_day()) {
        phrases.push(if phrases.is_empty() { format!("on {day}") } else { day });
    }
    phrases.extend(take(Role::Time, is_time).map(|time| match range(&time) {
        Some(range) => format!("from {range}"),
        None => format!("at {time}"),
    }));
    let end = take(Role::End, is_when);
    if end.is_none() {
        phrases.extend(take(Role::Start, is_time).map(|time| format!("at {time}")));
    }
    phrases.extend(take(Role::Start, is_when).map(|time| format!("from {time}")));
    phrases.extend(end.map(|time| format!("until {time}")));
    phrases.extend(take(Role::Place, |fact| fact.is_name()).map(|place| located(&place)));
    phrases.extend(take(Role::Ages, |fact| fact.value == Value::Number || fact.is_name()).map(
        |ages| {
            if ages.starts_with(char::is_numeric) {
                format!("for ages {}", range(&ages).unwrap_or(ages))
            } else if ages.eq_ignore_ascii_case("all") {
                "for all ages".to_owned()
            } else {
                format!("for {}", ages.to_lowercase())
            }
        },
    ));
    let verb = if verbs.is_empty() { "is".to_owned() } else { verbs.join(" and ") };
    (!verbs.is_empty() || !phrases.is_empty()).then(|| [vec![verb], phrases].concat().join(" "))
}

/// "In Studio 1", "on Level 2" or "upstairs".
fn located(place: &str) -> String {
    let (first, rest) = place.split_at(place.find(' ').unwrap_or(place.len()));
    let first = first.to_lowercase();
    // "Upstairs Gallery" is a name.
    let is_adverb = has(ADVERBS, &first) && !rest.trim_start().starts_with(char::is_uppercase);
    if is_adverb || has(PREPOSITIONS, &first) {
        first + rest
    } else if !place.contains(',') && tokens(place).iter().any(|it| has("floor level deck", it)) {
        format!("on {place}")
    } else {
        format!("in {place}")
    }
}

/// "9 to 5" for "9-5".
fn range(text: &str) -> Option<String> {
    let (from, to) = text.split_once(['-', '–', '—', '~']).or_else(|| text.split_once(" to "))?;
    Some(format!("{} to {}", from.trim(), to.trim()))
}

fn listed(mut clauses: Vec<String>) -> String {
    let last = clauses.pop().unwrap_or_default();
    if clauses.is_empty() { last } else { format!("{} and {last}", clauses.join(", ")) }
}

impl<'a> Fact<'a> {
    fn new(column: &'a Column, cell: &str) -> Self {
        let value = Value::of(cell);
        let unit = &column.unit[..];
        let text = match value {
            Value::Weekday => weekdays::in_full(cell),
            Value::Number
                if unit.parse().is_ok_and(|sign| sign != '원' && CURRENCIES.contains(&sign)) =>
            {
                format!("{unit}{cell}")
            }
            _ if unit.is_empty() || unit.chars().count() == 1 && value != Value::Number => {
                cell.to_owned()
            }
            Value::Number | Value::Price => format!("{cell} {unit}"),
            _ => format!("{cell} ({unit})"),
        };
        Self { column, text, value }
    }

    /// A number needs its column's name: "Bus 27".
    fn as_subject(&self) -> String {
        if self.is_code() { self.labelled() } else { self.text.trim_end_matches(':').to_owned() }
    }

    fn is_code(&self) -> bool {
        let is_short =
            self.text.len() <= 4 && self.text.contains(char::is_numeric) || self.text.len() == 1;
        self.value == Value::Number || self.value == Value::Text && is_short
    }

    fn could_be_a_title(&self) -> bool {
        self.is_name() && !self.is_code()
    }

    /// Whether its column is a day's, or one such as "Sunday and holidays".
    fn is_for_a_day(&self) -> bool {
        Value::of(&self.column.name).is_day()
            || self.value == Value::Time && weekdays::opens(&self.column.name)
    }

    fn is_prose(&self) -> bool {
        let words = self.text.split(' ').count();
        self.column.role == Role::Note
            || self.value == Value::Text
                && (words >= MIN_PROSE_WORDS || words > 2 && is_punctuated(&self.text))
    }

    fn is_name(&self) -> bool {
        self.value == Value::Text
            && !has(NOT_NAMES, &self.text.to_lowercase())
            && !self.text.to_lowercase().starts_with("not ")
    }

    fn is_closed(&self) -> bool {
        self.text.eq_ignore_ascii_case("closed")
    }

    /// "Closed" under "Hours" is said of the whole row, and under "Cafe hours" is not.
    fn is_closed_hours(&self) -> bool {
        let name = self.column.name.to_lowercase();
        self.is_closed()
            && (self.column.role != Role::Noun || matches!(&name[..], "hours" | "opening hours"))
    }

    fn spoken(&self) -> String {
        range(&self.text).filter(|_| self.value == Value::Time).unwrap_or_else(|| self.text.clone())
    }

    fn labelled(&self) -> String {
        format!("{} {}", self.column.name, self.spoken()).trim_start().to_owned()
    }

    fn as_note(&self) -> String {
        match &self.column.name[..] {
            name if name.is_empty() || self.column.role == Role::Note => self.text.clone(),
            name => format!("{name}: {}", self.text),
        }
    }

    /// "The price is $6", "Adult is $6" or "Seats: 24".
    fn clause(&self) -> String {
        let Column { name, role, .. } = self.column;
        let text = self.spoken();
        if !matches!(
            role,
            Role::Noun | Role::Subject | Role::Day | Role::Time | Role::Place | Role::Ages
        ) || matches!(&name.to_lowercase()[..], "when" | "where")
            || has("yes no", &text.to_lowercase())
        {
            // An unknown name may be a verb or a plural, which "is" does not suit.
            let link = if self.value == Value::Price { " is" } else { ":" };
            return format!("{name}{link} {text}");
        }
        let name = name.to_lowercase();
        let is_plural = name.ends_with('s')
            && !name.ends_with("ss")
            && !name.ends_with("us")
            && !name.contains(" of ");
        format!("the {name} {} {text}", if is_plural { "are" } else { "is" })
    }
}
