//! JSON fields whose type varies between records, so that a surprise costs one field, not the record.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// Any JSON value. An object is read as `O`, and a list's items as `I`.
#[derive(Debug, Default)]
pub enum Lenient<'a, O = IgnoredAny, I = IgnoredAny> {
    #[default]
    Null,
    Bool(bool),
    Integer(i64),
    Text(Cow<'a, str>),
    /// Boxed, since records are moved often and most of their fields are absent.
    Object(Box<O>),
    List(Vec<I>),
}

impl<O, I> Lenient<'_, O, I> {
    /// An empty string counts as absent.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) if !text.is_empty() => Some(text),
            _ => None,
        }
    }

    pub fn string(&self) -> Option<String> {
        self.text().map(str::to_owned)
    }

    /// A count that is negative, or large enough to overflow a sum, is unknown.
    pub fn count(&self) -> Option<i64> {
        let number = match self {
            Self::Integer(number) => *number,
            _ => self.text()?.parse().ok()?,
        };
        u32::try_from(number).ok().map(i64::from)
    }

    pub fn bool(&self) -> Option<bool> {
        match self {
            Self::Bool(flag) => Some(*flag),
            _ => self.text()?.parse().ok(),
        }
    }

    pub fn is_true(&self) -> bool {
        self.bool() == Some(true)
    }

    /// A string, number or flag, as text.
    pub fn scalar(&self) -> Option<String> {
        match self {
            Self::Bool(flag) => Some(flag.to_string()),
            Self::Integer(number) => Some(number.to_string()),
            _ => self.string(),
        }
    }

    pub fn object(&self) -> Option<&O> {
        match self {
            Self::Object(object) => Some(object),
            _ => None,
        }
    }

    pub fn list(&self) -> &[I] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }
}

impl<'de: 'a, 'a, O: Deserialize<'de>, I: Deserialize<'de>> Deserialize<'de> for Lenient<'a, O, I> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue(PhantomData))
    }
}

struct AnyValue<'a, O, I>(PhantomData<Lenient<'a, O, I>>);

impl<'de: 'a, 'a, O: Deserialize<'de>, I: Deserialize<'de>> Visitor<'de> for AnyValue<'a, O, I> {
    type Value = Lenient<'a, O, I>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("any JSON value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Self::Value, E> {
        Ok(Lenient::Null)
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<Self::Value, E> {
        Ok(Lenient::Bool(flag))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Self::Value, E> {
        Ok(Lenient::Integer(number))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self::Value, E> {
        Ok(number.try_into().map_or(Lenient::Null, Lenient::Integer))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Self::Value, E> {
        Ok(Lenient::Integer(number as i64))
    }

    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Lenient::Text(Cow::Borrowed(text)))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Lenient::Text(Cow::Owned(text.to_owned())))
    }

    fn visit_string<E: de::Error>(self, text: String) -> Result<Self::Value, E> {
        Ok(Lenient::Text(Cow::Owned(text)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(Lenient::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Self::Value, A::Error> {
        Box::deserialize(MapAccessDeserializer::new(fields)).map(Lenient::Object)
    }
}
