//! The file of cases, and what each accepts as an answer.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use fancy_regex::Regex;
use jiff::{SignedDuration, ZonedDateTime};

const MAX_BYTES: u64 = 16 << 20;
const DECLINES: &str = "{declines}";
const TIME: &str = "{time:";
/// How a language model says no in English.
const MODELS_REFUSAL: &str = r"\b(can'?t|cannot|unable to|not able to|do(n't| not) (know|have))\b";

pub(super) struct Case {
    pub(super) kind: String,
    pub(super) turns: Vec<String>,
    /// A regular expression, but for its placeholders.
    expect: String,
    /// The source that must come first, if any.
    document: String,
}

pub(super) fn read(file: &Path) -> Result<Vec<Case>> {
    ensure!(file.metadata()?.len() <= MAX_BYTES, "it is over 16 MiB; split it");
    let text = riposte_text::decode_file(&std::fs::read(file)?);
    parse(&text.context("it is not UTF-8 or UTF-16 text; save it as UTF-8")?)
}

fn parse(text: &str) -> Result<Vec<Case>> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(b'\t')
        .comment(Some(b'#'))
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes());
    let header = reader.headers()?.clone();
    let column = |name: &str| header.iter().position(|it| it.eq_ignore_ascii_case(name));
    let (Some(turns), Some(expect)) = (column("turns"), column("expect")) else {
        bail!("its first line must name the columns `turns` and `expect`, with tabs between");
    };
    let mut cases = Vec::new();
    for row in reader.records() {
        let row = row?;
        if row.iter().all(str::is_empty) {
            continue;
        }
        let cell = |column: Option<usize>| column.and_then(|at| row.get(at)).unwrap_or_default();
        let case = Case {
            kind: Some(cell(column("kind"))).filter(|it| !it.is_empty()).unwrap_or("cases").into(),
            turns: cell(Some(turns)).split(">>").map(|turn| turn.trim().to_owned()).collect(),
            expect: cell(Some(expect)).into(),
            document: cell(column("document")).into(),
        };
        let line = row.position().map_or(0, csv::Position::line);
        case.check().with_context(|| format!("line {line}"))?;
        cases.push(case);
    }
    ensure!(!cases.is_empty(), "it has no cases; add a line for each under the first");
    Ok(cases)
}

impl Case {
    fn check(&self) -> Result<()> {
        ensure!(!self.turns.iter().any(String::is_empty), "a turn is empty; write what is said");
        ensure!(!self.expect.is_empty(), "`expect` is empty; write words of the right answer");
        // Either would be a regular expression that no answer matches.
        let unknown = Regex::new(r"(?<![\\pP])\{(?!declines\}|time:)[A-Za-z][^}]*\}")?;
        if let Some(found) = unknown.find(&self.expect)? {
            bail!("`{}` is no placeholder; there are {DECLINES} and {TIME}ZONE}}", found.as_str());
        }
        let has_price = Regex::new(r"(?<![\\\[])\$\d")?.is_match(&self.expect)?;
        ensure!(!has_price, "`$` stands for the end of the answer; write a price as \\$9");
        self.pattern(&[]).map(drop)
    }

    /// `refusals` are the assistant's own sentences for declining.
    pub(super) fn accepts(
        &self,
        reply: &str,
        sources: &[String],
        refusals: &[String],
    ) -> Result<bool> {
        let has_source = self.document.is_empty() || sources.first() == Some(&self.document);
        Ok(has_source && self.pattern(refusals)?.is_match(&reply.replace('’', "'"))?)
    }

    fn pattern(&self, refusals: &[String]) -> Result<Regex> {
        let mut declines = vec![MODELS_REFUSAL.into()];
        declines.extend(
            refusals.iter().map(|it| fancy_regex::escape(&it.replace('’', "'")).into_owned()),
        );
        let mut pattern = self.expect.replace(DECLINES, &format!("(?:{})", declines.join("|")));
        while let Some((before, rest)) = pattern.split_once(TIME) {
            let (zone, after) = rest.split_once('}').context("`{time:` has no closing `}`")?;
            pattern = format!("{before}{}{after}", clock_in(zone)?);
        }
        Regex::new(&format!("(?i){pattern}")).context(
            "`expect` is no regular expression; put \\ before a sign that stands for itself",
        )
    }
}

/// Matches the time there now, or a minute ago, as the answer may have been.
fn clock_in(zone: &str) -> Result<String> {
    let zone = jiff::tz::TimeZone::get(zone)
        .with_context(|| format!("`{zone}` is no time zone; name one such as Asia/Tokyo"))?;
    let now = ZonedDateTime::now().with_time_zone(zone);
    let mut forms = Vec::new();
    for time in [now.time(), now.time().wrapping_sub(SignedDuration::from_mins(1))] {
        let hour = time.hour();
        let minute = time.minute();
        let hour12 = (hour + 11) % 12 + 1;
        forms.push(format!("(?:{hour12}|0?{hour}):{minute:02}"));
        if minute == 0 {
            forms.push(format!("{hour12} [AP]M"));
        }
    }
    Ok(format!(r"\b(?:{})", forms.join("|")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_takes_its_pattern_its_document_and_any_refusal() {
        let text = "# Mine\nExpect\tturns\tdocument\n^(?!no).*\\$9\t\"Hi >> A \"\"cheap\"\" one?\"\ta.md\n\t\n{declines}\tWhy?\n";
        let cases = parse(text).unwrap();
        assert_eq!(cases[0].turns, ["Hi", "A \"cheap\" one?"]);
        let accepts = |case: &Case, reply, source: &str| {
            case.accepts(reply, &[source.into()], &["Ask (at) the desk.".into()]).unwrap()
        };
        assert!(accepts(&cases[0], "It is $9.", "a.md"));
        assert!(!accepts(&cases[0], "No, $9.", "a.md") && !accepts(&cases[0], "$9", "b.md"));
        assert!(accepts(&cases[1], "Ask (at) the desk.", "") && accepts(&cases[1], "I can’t.", ""));
        assert!(!accepts(&cases[1], "Because.", ""));
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (text, cause) in [
            ("question,answer\n", "`turns` and `expect`"),
            ("turns\texpect\n", "no cases"),
            ("turns\texpect\nA\tb\nB\t(\n", "line 3: `expect` is no regular expression"),
            ("turns\texpect\nA >>\tb\n", "a turn is empty"),
            ("turns\texpect\nA\t{time:Narnia}\n", "no time zone"),
            ("turns\texpect\nA\t{refuses}\n", "`{refuses}` is no placeholder"),
            ("turns\texpect\nA\tcosts $9\n", "write a price as"),
        ] {
            let error = format!("{:#}", parse(text).err().unwrap());
            assert!(error.contains(cause), "{error}");
        }
    }
}
