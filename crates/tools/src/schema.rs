//! Checking arguments against the part of JSON Schema that tools use.
//!
//! Other keywords, such as `pattern` and `format`, are left to the server that declared them, and
//! `oneOf` is read as `anyOf`.

use std::cell::Cell;

use serde_json::{Map, Value};

use crate::call::Refusal;

/// The longest text of any argument: over a minute of speech.
const MAX_TEXT_CHARS: usize = 2000;
/// Schemas visited for one call, which bounds the time and stack that a circular `$ref` can take.
const MAX_VISITS: u32 = 500;

enum Fault {
    Invalid,
    OutOfRange(Option<f64>, Option<f64>),
}

fn require(holds: bool) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault::Invalid) }
}

/// `value` in JSON, where a whole number has no ".0". What is not finite becomes null.
pub(crate) fn number(value: f64) -> Value {
    let is_whole = value.fract() == 0.0 && value.abs() < 2f64.powi(f64::MANTISSA_DIGITS as i32);
    if is_whole { Value::from(value as i64) } else { Value::from(value) }
}

pub(crate) fn accepts(schema: &Value, value: &Value) -> bool {
    Checker { root: schema, visits: Cell::new(0) }.check(schema, value).is_ok()
}

/// The arguments, if they fit `schema`. Models write null for "not given" and 3.0 for 3, so those
/// are put right. They also invent parameters, so one that is not declared is refused unless the
/// schema expressly takes others.
pub(crate) fn conform(
    schema: &Value,
    mut arguments: Map<String, Value>,
) -> Result<Map<String, Value>, Refusal> {
    let checker = Checker { root: schema, visits: Cell::new(0) };
    arguments.retain(|name, value| !value.is_null() || required(schema).any(|r| r == name));
    for (name, value) in &mut arguments {
        if let Some(float) = value.as_f64().filter(|_| value.is_f64()) {
            *value = number(float);
        }
        let Some(declared) = schema["properties"].get(name) else {
            let others = schema.get("additionalProperties").ok_or(Refusal::UnknownParameter)?;
            checker.check(others, value).map_err(|_| Refusal::UnknownParameter)?;
            continue;
        };
        checker.check(declared, value).map_err(|fault| {
            let parameter = name.clone();
            match fault {
                Fault::Invalid => Refusal::Invalid { parameter },
                Fault::OutOfRange(minimum, maximum) => {
                    Refusal::OutOfRange { parameter, minimum, maximum }
                }
            }
        })?;
    }
    match required(schema).find(|name| !arguments.contains_key(*name)) {
        Some(name) => Err(Refusal::Missing { parameter: name.into() }),
        None => Ok(arguments),
    }
}

fn required(schema: &Value) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

struct Checker<'a> {
    root: &'a Value,
    visits: Cell<u32>,
}

impl Checker<'_> {
    fn check(&self, schema: &Value, value: &Value) -> Result<(), Fault> {
        self.visits.set(self.visits.get() + 1);
        require(self.visits.get() <= MAX_VISITS && *schema != Value::Bool(false))?;
        if let Some(reference) = schema["$ref"].as_str() {
            let target = reference.strip_prefix('#').and_then(|path| self.root.pointer(path));
            self.check(target.ok_or(Fault::Invalid)?, value)?;
        }
        for part in schema["allOf"].as_array().into_iter().flatten() {
            self.check(part, value)?;
        }
        for options in ["anyOf", "oneOf"].iter().filter_map(|key| schema[key].as_array()) {
            self.check_any(options, value)?;
        }
        require(match &schema["type"] {
            Value::Null => true,
            Value::Array(kinds) => kinds.iter().any(|kind| has_type(value, kind)),
            kind => has_type(value, kind),
        })?;
        let equals =
            |other: &Value| other == value || other.is_f64() && other.as_f64() == value.as_f64();
        require(schema["enum"].as_array().is_none_or(|choices| choices.iter().any(equals)))?;
        require(schema.get("const").is_none_or(equals))?;
        self.check_contents(schema, value)
    }

    /// If none fits, the first option's fault is the one told.
    fn check_any(&self, options: &[Value], value: &Value) -> Result<(), Fault> {
        let mut first = None;
        for option in options {
            let Err(fault) = self.check(option, value) else { return Ok(()) };
            first.get_or_insert(fault);
        }
        Err(first.unwrap_or(Fault::Invalid))
    }

    fn check_contents(&self, schema: &Value, value: &Value) -> Result<(), Fault> {
        let counts = |count: usize, least: &str, most: &str| {
            let bound = |key, otherwise| schema[key].as_u64().unwrap_or(otherwise);
            require((bound(least, 0)..=bound(most, u64::MAX)).contains(&(count as u64)))
        };
        match value {
            Value::Null | Value::Bool(_) => Ok(()),
            Value::Number(number) => check_bounds(schema, number.as_f64().ok_or(Fault::Invalid)?),
            Value::String(text) => {
                require(text.chars().count() <= MAX_TEXT_CHARS)?;
                counts(text.chars().count(), "minLength", "maxLength")
            }
            Value::Array(items) => {
                counts(items.len(), "minItems", "maxItems")?;
                let leading = schema["prefixItems"].as_array();
                items.iter().enumerate().try_for_each(|(index, item)| {
                    self.check(
                        leading.and_then(|all| all.get(index)).unwrap_or(&schema["items"]),
                        item,
                    )
                })
            }
            Value::Object(fields) => {
                require(required(schema).all(|name| fields.contains_key(name)))?;
                fields.iter().try_for_each(|(name, field)| {
                    let declared = schema["properties"].get(name);
                    // Its bounds are not the parameter's own, so they are not told.
                    let rule = declared.unwrap_or(&schema["additionalProperties"]);
                    require(self.check(rule, field).is_ok())
                })
            }
        }
    }
}

fn has_type(value: &Value, kind: &Value) -> bool {
    match kind.as_str().unwrap_or_default() {
        "string" => value.is_string(),
        "integer" => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        "number" => value.is_number(),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        "null" => value.is_null(),
        _ => false,
    }
}

fn check_bounds(schema: &Value, value: f64) -> Result<(), Fault> {
    let [least, above, most, below] =
        ["minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum"]
            .map(|key| schema[key].as_f64());
    if least.is_some_and(|bound| value < bound) || most.is_some_and(|bound| value > bound) {
        return Err(Fault::OutOfRange(least, most));
    }
    require(above.is_none_or(|bound| value > bound) && below.is_none_or(|bound| value < bound))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn conformed(schema: &Value, arguments: Value) -> Result<Value, Refusal> {
        conform(schema, serde_json::from_value(arguments).unwrap()).map(Value::Object)
    }

    #[test]
    fn follows_the_forms_that_schema_generators_write() {
        let schema = json!({
            "$defs": {"Place": {"type": "object", "required": ["city"], "additionalProperties": false,
                "properties": {"city": {"type": "string", "minLength": 2}}}},
            "properties": {
                "place": {"allOf": [{"$ref": "#/$defs/Place"}]},
                "days": {"anyOf": [{"type": "integer", "minimum": 1, "maximum": 7}, {"type": "null"}]},
                "tags": {"type": ["array", "null"], "items": {"enum": ["a", 2.0]}, "maxItems": 2},
                "share": {"type": "number", "exclusiveMinimum": 0},
                "mode": {"const": "fast"},
            },
        });
        let good = json!({"place": {"city": "Oslo"}, "days": 7, "tags": ["a", 2], "share": 0.5, "mode": "fast"});
        assert_eq!(conformed(&schema, good.clone()), Ok(good));
        assert_eq!(conformed(&schema, json!({"days": 2.0, "tags": null})), Ok(json!({"days": 2})));
        assert_eq!(
            conformed(&schema, json!({"days": 8})),
            Err(Refusal::OutOfRange {
                parameter: "days".into(),
                minimum: Some(1.0),
                maximum: Some(7.0)
            })
        );
        for (name, value) in [
            ("place", json!({})),
            ("place", json!({"city": "O"})),
            ("place", json!({"city": "Oslo", "street": "x"})),
            ("days", json!(1.5)),
            ("days", json!("2")),
            ("tags", json!(["b"])),
            ("tags", json!(["a", "a", "a"])),
            ("share", json!(0)),
            ("mode", json!("slow")),
        ] {
            let refusal = Refusal::Invalid { parameter: name.into() };
            assert_eq!(conformed(&schema, json!({name: value})), Err(refusal), "{value}");
        }
    }

    #[test]
    fn undeclared_parameters_need_express_leave() {
        assert_eq!(conformed(&json!({}), json!({"a": 1})), Err(Refusal::UnknownParameter));
        let open = json!({"additionalProperties": {"type": "integer"}});
        assert!(conformed(&open, json!({"a": 1})).is_ok());
        assert!(conformed(&open, json!({"a": "one"})).is_err());
    }

    #[test]
    fn a_circular_or_dangling_reference_refuses() {
        assert!(!accepts(&json!({"anyOf": [{"$ref": "#"}, {"$ref": "#"}]}), &json!(1)));
        assert!(!accepts(&json!({"$ref": "#/$defs/None"}), &json!(1)));
    }
}
