//! The daemon's answers as they are printed. No word in them can drive the terminal.

use riposte_text::printable;
use serde_json::Value;

pub(super) fn text(value: &Value) -> String {
    printable(value.as_str().unwrap_or_default())
}

pub(super) fn texts(list: &Value) -> Vec<String> {
    items(list).map(text).collect()
}

/// One line that means the same, with all that a terminal would act on or hide written as escapes.
pub(super) fn json(value: &Value) -> String {
    let mut line = String::new();
    for c in value.to_string().chars() {
        if c.is_ascii_graphic() || printable(c.encode_utf8(&mut [0; 4])).starts_with(c) {
            line.push(c);
        } else {
            line.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    line
}

pub(super) fn status(status: &Value) -> String {
    let mut rows = vec![("state", text(&status["state"]).replace('_', " "))];
    rows.extend(texts(&status["problems"]).into_iter().map(|problem| ("problem", problem)));
    rows.push(("process", format!("{}, release {}", status["pid"], text(&status["release"]))));
    rows.push(("http", status["listen"].as_str().map_or("off".into(), printable)));
    if let queue @ Value::Object(_) = &status["queue"] {
        rows.push(("up for", clock(&status["uptime_s"], 1)));
        rows.push(("language", text(&status["language"])));
        rows.extend(texts(&status["wake_phrases"]).into_iter().map(|phrase| ("wakes at", phrase)));
        let [clients, most, depth] = ["clients", "max_clients", "depth"].map(|key| &queue[key]);
        rows.push(("clients", format!("{clients} of {most}, with {depth} waiting")));
        rows.extend(items(&status["timers"]).map(timer));
    }
    rows.iter().map(|(name, value)| format!("{name:<10}{value}\n")).collect()
}

fn timer(timer: &Value) -> (&'static str, String) {
    let left = clock(&timer["left_ms"], 1000);
    let state = match (timer["ringing"] == true, timer["paused"] == true) {
        (true, _) => "ringing".into(),
        (_, true) => format!("paused at {left}"),
        _ => format!("{left} left"),
    };
    let name = timer["name"].as_str().map(|name| format!("{}: ", printable(name)));
    (if timer["is_alarm"] == true { "alarm" } else { "timer" }, name.unwrap_or_default() + &state)
}

fn clock(count: &Value, per_second: u64) -> String {
    let seconds = count.as_u64().unwrap_or_default().div_ceil(per_second);
    format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    #[test]
    fn json_keeps_its_meaning_and_holds_nothing_that_a_terminal_acts_on() {
        let event = serde_json::json!({"text": "a\x1b[2J \u{9b}1m\x7f\u{202e}\u{e0041} 한é\n"});
        let line = super::json(&event);
        assert_eq!(serde_json::from_str::<serde_json::Value>(&line).unwrap(), event);
        assert_eq!(line.chars().filter(|c| !matches!(c, ' '..='~')).collect::<String>(), "한é");
    }
}
