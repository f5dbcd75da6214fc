//! Turns a JSON Schema into a rule. What it does not understand, such as a pattern, it leaves open,
//! and so too limits that nothing could meet.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::grammar::{ANY_COUNT, Rule};
use super::number::Bounds;

/// A schema may refer to itself. Past this depth, or this many parts, any JSON is allowed.
const MAX_DEPTH: usize = 12;
const MAX_PARTS: usize = 1_000;

pub struct Property {
    pub name: String,
    pub value: Rule,
    pub required: bool,
}

/// The rule for a tool's arguments, as a JSON object.
pub fn arguments(schema: &Value) -> Rule {
    Converter { root: schema, parts: 0 }.object(referent(schema, schema).unwrap_or(schema), 0)
}

/// A tool's named arguments, the required ones first.
pub fn properties(schema: &Value) -> Vec<Property> {
    Converter { root: schema, parts: 0 }.properties(referent(schema, schema).unwrap_or(schema), 0)
}

/// The rule for all of `properties`, given how to write one.
pub fn members(
    properties: Vec<Property>,
    separator: &'static str,
    member: impl Fn(Property) -> Rule,
) -> Rule {
    let (required, optional): (Vec<_>, _) =
        properties.into_iter().partition(|property| property.required);
    let [required, optional] =
        [required, optional].map(|some| some.into_iter().map(&member).collect());
    Rule::Members { required, optional, separator }
}

/// The schema that `schema` only stands for.
fn referent<'a>(root: &'a Value, schema: &'a Value) -> Option<&'a Value> {
    match (schema["$ref"].as_str(), schema["allOf"].as_array().map(Vec::as_slice)) {
        (Some(reference), _) => root.pointer(reference.strip_prefix('#')?),
        (_, Some([only])) if schema.get("properties").is_none() => Some(only),
        _ => None,
    }
}

struct Converter<'a> {
    root: &'a Value,
    parts: usize,
}

impl Converter<'_> {
    fn value(&mut self, schema: &Value, depth: usize) -> Rule {
        self.parts += 1;
        if depth > MAX_DEPTH || self.parts > MAX_PARTS {
            return Rule::Any;
        }
        let list = |key: &str| schema[key].as_array().filter(|list| !list.is_empty());
        let alternatives = list("anyOf").or(list("oneOf")).filter(|_| schema["type"].is_null());
        let mut choices: Vec<_> = if let Some(referent) = referent(self.root, schema) {
            vec![self.value(referent, depth + 1)]
        } else if let Some(only) = schema.get("const") {
            vec![Rule::literal(only.to_string())]
        } else if let Some(values) = list("enum") {
            values.iter().map(|value| Rule::literal(value.to_string())).collect()
        } else if let Some(alternatives) = alternatives {
            alternatives.iter().map(|alternative| self.value(alternative, depth + 1)).collect()
        } else if let Some(kinds) = list("type") {
            kinds.iter().map(|kind| self.of_kind(kind, schema, depth)).collect()
        } else {
            vec![self.of_kind(&schema["type"], schema, depth)]
        };
        if schema["nullable"] == true {
            choices.push(Rule::literal("null"));
        }
        Rule::Choice(choices)
    }

    fn of_kind(&mut self, kind: &Value, schema: &Value, depth: usize) -> Rule {
        match kind.as_str() {
            Some("string") => Rule::Quoted(count(schema, "minLength", "maxLength")),
            Some("integer") => Rule::Number(bounds(schema, true)),
            Some("number") => Rule::Number(bounds(schema, false)),
            Some("boolean") => Rule::Choice(["true", "false"].map(Rule::literal).into()),
            Some("null") => Rule::literal("null"),
            Some("array") => Rule::array(
                self.value(&schema["items"], depth + 1),
                count(schema, "minItems", "maxItems"),
            ),
            Some("object") => self.object(schema, depth),
            _ if schema["properties"].is_object() => self.object(schema, depth),
            _ => Rule::Any,
        }
    }

    fn object(&mut self, schema: &Value, depth: usize) -> Rule {
        let properties = self.properties(schema, depth);
        let others = &schema["additionalProperties"];
        let is_closed = others == false || others.is_null() && schema["properties"].is_object();
        if properties.is_empty() && !is_closed {
            return Rule::map(self.value(others, depth + 1));
        }
        let member =
            |Property { name, value, .. }| value.between(format!("{}: ", Value::from(name)), "");
        members(properties, ", ", member).between("{", "}")
    }

    fn properties(&mut self, schema: &Value, depth: usize) -> Vec<Property> {
        let required =
            schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let declared = schema["properties"].as_object().into_iter().flatten();
        let names = required
            .map(|name| (name, true))
            .chain(declared.map(|(name, _)| (name.as_str(), false)));
        let mut properties = Vec::<Property>::new();
        for (name, required) in names.take(MAX_PARTS) {
            if properties.iter().all(|property| property.name != name) {
                let value = self.value(&schema["properties"][name], depth + 1);
                properties.push(Property { name: name.into(), value, required });
            }
        }
        properties
    }
}

fn count(schema: &Value, least: &str, most: &str) -> RangeInclusive<usize> {
    let get = |key: &str| schema[key].as_u64().and_then(|count| count.try_into().ok());
    let count = get(least).unwrap_or(0)..=get(most).unwrap_or(usize::MAX);
    if count.is_empty() { ANY_COUNT } else { count }
}

fn bounds(schema: &Value, whole: bool) -> Bounds {
    let get = |key: &str| schema[key].as_f64();
    // Far enough inside an exclusive bound that a number between the two can be written.
    let margin = |bound: f64| if whole { 1e-3 } else { bound.abs().max(1.0) * 1e-9 };
    let above = get("exclusiveMinimum").map(|bound| bound + margin(bound));
    let below = get("exclusiveMaximum").map(|bound| bound - margin(bound));
    let low = get("minimum").into_iter().chain(above).fold(f64::MIN, f64::max);
    let high = get("maximum").into_iter().chain(below).fold(f64::MAX, f64::min);
    let (low, high) = if whole { (low.ceil(), high.floor()) } else { (low, high) };
    if low <= high { Bounds { whole, low, high } } else { Bounds { whole, ..Bounds::NONE } }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::grammar::Fit;
    use super::*;

    /// Checks values of one required argument. Every start of a right one must be let through.
    #[track_caller]
    fn check(schema: Value, right: &[&str], wrong: &[&str]) {
        let definitions = json!({"tree": {"type": "array", "items": {"$ref": "#/$defs/tree"}}});
        let rule = arguments(
            &json!({"properties": {"a": schema}, "required": ["a"], "$defs": definitions}),
        );
        for value in right {
            let text = format!(r#"{{"a": {value}}}"#).into_bytes();
            assert_eq!(rule.fit(&text), Fit::Whole, "{value}");
            for end in 0..text.len() {
                let fit = rule.fit(&text[..end]);
                assert!(
                    matches!(fit, Fit::Partial(next) if text[end..].starts_with(next)),
                    "{value} {end}"
                );
            }
        }
        for value in wrong {
            assert_eq!(rule.fit(format!(r#"{{"a": {value}}}"#).as_bytes()), Fit::Wrong, "{value}");
        }
    }

    #[test]
    fn scalars_keep_to_their_type_and_bounds() {
        let text = json!({"type": "string", "minLength": 1, "maxLength": 3});
        check(
            text,
            &[r#""부엌""#, r#""\"\u00e9\n""#],
            &[r#""""#, r#""four""#, r#""\x""#, r#""\ud83d""#, "\"\n\"", "1"],
        );
        let level = json!({"type": "integer", "exclusiveMinimum": 0, "maximum": 100});
        check(level, &["1", "100"], &["0", "101", "1.5", "-1", "07"]);
        let share = json!({"type": "number", "minimum": -1, "exclusiveMaximum": 1});
        check(share, &["-1", "0.999", "-0.5"], &["1", "1.0", "-1.1", "0."]);
        check(json!({"type": "boolean"}), &["true", "false"], &["null", r#""true""#]);
        check(
            json!({"enum": ["a\"b\\", "a", 1, 12]}),
            &[r#""a\"b\\""#, r#""a""#, "1", "12"],
            &[r#""b""#, "2"],
        );
    }

    #[test]
    fn null_is_allowed_in_each_way_of_saying_so() {
        for schema in [
            json!({"type": ["integer", "null"]}),
            json!({"type": "integer", "nullable": true}),
            json!({"anyOf": [{"type": "integer"}, {"type": "null"}]}),
        ] {
            check(schema, &["null", "-5"], &["true"]);
        }
    }

    #[test]
    fn arrays_and_objects_nest() {
        let flags =
            json!({"type": "array", "items": {"type": "boolean"}, "minItems": 1, "maxItems": 2});
        check(
            flags,
            &["[true]", "[true, false]"],
            &["[]", "[true, true, true]", "[1]", "[true, ]"],
        );
        let object = json!({"properties": {"x": {"const": 1}, "y\"": {"const": 2}, "z": {"const": 3}}, "required": ["z"]});
        check(
            object,
            &[r#"{"z": 3}"#, r#"{"z": 3, "y\"": 2, "x": 1}"#],
            &["{}", r#"{"x": 1}"#, r#"{"z": 3, "x": 1, "x": 1}"#, r#"{"z": 3, "w": 1}"#],
        );
        check(
            json!({"properties": {"x": {"const": 1}}}),
            &["{}", r#"{"x": 1}"#],
            &[r#"{, "x": 1}"#],
        );
        check(json!({"$ref": "#/$defs/tree"}), &["[[], [[]]]"], &["[1]"]);
    }

    #[test]
    fn the_rest_is_any_json() {
        for schema in [json!({}), json!(true), json!({"$ref": "elsewhere"}), json!({"type": 7})] {
            check(
                schema,
                &[r#"{"k": [1.5, null, {}], "l": "m"}"#, "0"],
                &["nope", "[1,]", "{1: 2}"],
            );
        }
    }

    #[test]
    fn limits_that_cannot_be_met_or_expressed_are_left_open() {
        check(json!({"type": "integer", "minimum": 2, "maximum": 1}), &["7"], &["1.5"]);
        check(json!({"type": "string", "minLength": 2, "maxLength": 1}), &[r#""abc""#], &["1"]);
        check(json!({"type": "string", "pattern": "^x$", "format": "date"}), &[r#""a""#], &["1"]);
    }

    #[test]
    fn text_with_no_alternative_is_forced() {
        let rule = arguments(
            &json!({"properties": {"state": {"enum": ["on", "off"]}}, "required": ["state"]}),
        );
        assert_eq!(rule.fit(br#"{"s"#), Fit::Partial(br#"tate": "#));
        assert_eq!(rule.fit(br#"{"state": "#), Fit::Partial(br#""o"#));
        assert_eq!(rule.fit(br#"{"state": "o"#), Fit::Partial(b""));
    }
}
