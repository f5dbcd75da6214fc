//! Keeping a value a value: never a program, code or an option.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Parameter, require};
use crate::pattern::{self, Piece, plain};

/// Programs that run their first operand. This catches the usual
/// mistake, and cannot be complete.
const RUNNERS: [&str; 21] = [
    "sh",
    "ash",
    "bash",
    "dash",
    "fish",
    "ksh",
    "zsh",
    "busybox",
    "awk",
    "lua",
    "node",
    "osascript",
    "perl",
    "php",
    "python",
    "ruby",
    "doas",
    "env",
    "nohup",
    "setsid",
    "sudo",
];

/// Refuses a `run` that hands a value more than it should, or could never pass a declared one.
pub(super) fn check(
    run: &[String],
    parameters: &BTreeMap<String, Parameter>,
) -> Result<(), String> {
    let (mut awaiting_code, mut after_env) = (true, false);
    for argument in run {
        let sets_variable =
            after_env && argument.split_once('=').is_some_and(|(name, _)| pattern::is_name(name));
        if awaiting_code && !sets_variable {
            if let Some(name) = pattern::names(argument).find(|&n| parameters.contains_key(n)) {
                return Err(format!(
                    "{{{name}}} would be run as a program or as code; pass it as an argument of \
                     its own, after the program or script"
                ));
            }
            awaiting_code = argument.starts_with('-') || RUNNERS.contains(&stem(argument));
            after_env = stem(argument) == "env";
        }
        if let [Piece::Text("-" | "--"), Piece::Name(name), ..] = pattern::pieces(argument)[..] {
            require(
                !parameters.get(name).is_some_and(Parameter::is_free_text),
                format!("`{argument}` would make any text an option; give `{name}` choices"),
            )?;
        }
    }
    for (name, parameter) in parameters {
        let choices = parameter.choices().into_iter().map(|(value, _)| Value::from(value));
        let bounds = parameter.minimum.into_iter().chain(parameter.maximum).map(Value::from);
        require(
            choices.chain(bounds).chain(parameter.default.clone()).all(|v| is_safe(run, name, &v)),
            format!(
                "`{name}` allows a value that is never passed, as it is blank, holds a control \
                 character or starts an argument with a dash; for a dash, write it like \
                 --{name}={{{name}}}"
            ),
        )?;
    }
    Ok(())
}

/// `python` for `/usr/bin/python3.11`.
fn stem(program: &str) -> &str {
    let name = program.rsplit('/').next().unwrap_or(program);
    name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

/// Whether `value` may be put in place of `{name}`. It is never blank, so what follows it in an
/// argument cannot come to the front.
pub(super) fn is_safe(run: &[String], name: &str, value: &Value) -> bool {
    let text = plain(value);
    let leads = |argument: &String| match pattern::pieces(argument)[..] {
        [Piece::Name(first), ..] | [Piece::Text("-"), Piece::Name(first), ..] => first == name,
        _ => false,
    };
    let is_option = text.trim_start().starts_with('-') && run.iter().any(leads);
    !(is_option || text.trim().is_empty() || text.contains(char::is_control))
}
