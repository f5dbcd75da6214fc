//! `{name}` placeholders in `run`, `reply` and `confirm`.
//!
//! `{{name}}` stands for the text `{name}`. Any other brace is itself, so JSON needs no escaping.

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Piece<'a> {
    Text(&'a str),
    Name(&'a str),
}

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(char::is_alphabetic) && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// No piece is empty.
pub(crate) fn pieces(text: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for (open, _) in text.match_indices('{') {
        let inside = text[open + 1..].split_once('}').filter(|(name, _)| is_name(name));
        let Some((name, after)) = inside else { continue };
        let end = text.len() - after.len();
        if text[done..open].ends_with('{') && after.starts_with('}') {
            pieces.extend([Piece::Text(&text[done..open - 1]), Piece::Text(&text[open..end])]);
            done = end + 1;
        } else {
            pieces.extend([Piece::Text(&text[done..open]), Piece::Name(name)]);
            done = end;
        }
    }
    pieces.push(Piece::Text(&text[done..]));
    pieces.retain(|piece| *piece != Piece::Text(""));
    pieces
}

pub(crate) fn names(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).into_iter().filter_map(|piece| match piece {
        Piece::Name(name) => Some(name),
        Piece::Text(_) => None,
    })
}

/// `text` filled in, unless a value is lacking. A value is never searched for placeholders.
pub(crate) fn fill(text: &str, value: impl Fn(&str) -> Option<String>) -> Option<String> {
    let filled = pieces(text).into_iter().map(|piece| match piece {
        Piece::Text(text) => Some(text.to_owned()),
        Piece::Name(name) => value(name),
    });
    filled.collect()
}

/// A value with none of JSON's marks.
pub(crate) fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        Value::Object(fields) => {
            let field =
                |(name, value): (&String, _)| format!("{} {}", speakable(name), plain(value));
            fields.iter().map(field).collect::<Vec<_>>().join(", ")
        }
        other => other.to_string(),
    }
}

/// `get_time`, `get-time` or `getTime` as "get time".
pub(crate) fn speakable(name: &str) -> String {
    let (mut words, mut after_lower) = (String::new(), false);
    for c in name.chars() {
        if after_lower && c.is_uppercase() {
            words.push(' ');
        }
        after_lower = c.is_lowercase();
        words.extend(if c.is_alphanumeric() { c } else { ' ' }.to_lowercase());
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_in_single_braces_is_filled() {
        let fill = |text| fill(text, |name| (name == "a").then(|| "{a}!".into()));
        assert_eq!(fill(r#"{"x": {"y": {a}}}"#).unwrap(), r#"{"x": {"y": {a}!}}"#);
        assert_eq!(fill("{{b}} {} ${1} { é{a}{a}").unwrap(), "{b} {} ${1} { é{a}!{a}!");
        assert_eq!(fill("--b={b}"), None);
    }

    #[test]
    fn names_are_spoken_as_words() {
        assert_eq!(speakable("HassTurnOn"), "hass turn on");
        assert_eq!(speakable("get_current-time"), "get current time");
    }
}
