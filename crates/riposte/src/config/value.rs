//! A value as the user wrote it, which serde reads as whatever type its key has.

use serde::de::value::SeqDeserializer;
use serde::de::{Deserializer, IntoDeserializer, Visitor};
use serde_json::{Error, Value};

pub(super) struct Setting<'a> {
    pub(super) value: Value,
    /// What was typed after `--set KEY=`, where text needs no quotes.
    pub(super) typed: Option<&'a str>,
}

impl<'de> Deserializer<'de> for Setting<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.value.deserialize_any(visitor)
    }

    /// Text may look like something else, as a speaker's or a telephone's number does.
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match (self.value, self.typed) {
            (Value::String(text), _) => visitor.visit_string(text),
            (_, Some(typed)) => visitor.visit_str(typed),
            (Value::Number(number), None) => visitor.visit_string(number.to_string()),
            (other, None) => other.deserialize_any(visitor),
        }
    }

    /// An empty value unsets the key.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.value == "" { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    /// A single value is a list of one, and an empty value a list of none.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.value.is_array() {
            return self.value.deserialize_seq(visitor);
        }
        let items = if self.value == "" { vec![] } else { vec![self] };
        visitor.visit_seq(SeqDeserializer::new(items.into_iter()))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.value.deserialize_enum(name, variants, visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str bytes byte_buf unit unit_struct
        newtype_struct tuple tuple_struct map struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, Error> for Setting<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
