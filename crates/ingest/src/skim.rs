//! Reads a JSON record faster than serde_json, where most of it is long strings that nobody wants.
//!
//! It walks objects, lists and strings itself, and hands all else to serde_json. It accepts nothing that serde_json
//! would refuse or read otherwise, nor half a surrogate pair anywhere. What it refuses, the caller gives to serde_json.

use serde::de::value::{BorrowedStrDeserializer, MapDeserializer};
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Error, Result};

use crate::json_string::{self, Escapes};

/// Below serde_json's limit.
const MAX_DEPTH: usize = 100;

/// For types that take any JSON value, as [`Lenient`](crate::lenient::Lenient) does, and structs of such.
pub fn object<'a, T: Deserialize<'a>>(text: &'a str) -> Option<T> {
    let mut skim = Skim { text, at: 0, depth: 0 };
    if skim.peek() != Some(b'{') {
        return None;
    }
    T::deserialize(&mut skim).ok().filter(|_| skim.peek().is_none())
}

struct Skim<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
}

#[cold]
fn refusal() -> Error {
    de::Error::custom("left to serde_json")
}

impl<'a> Skim<'a> {
    /// The next byte that is no white space.
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                b' ' | b'\t' | b'\n' | b'\r' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    fn take(&mut self, byte: u8) -> Result<()> {
        (self.peek() == Some(byte)).then(|| self.at += 1).ok_or_else(refusal)
    }

    /// The string that starts here, with its quotes.
    fn string(&mut self) -> Result<(&'a str, Escapes)> {
        let (end, escapes) = json_string::end(self.text.as_bytes(), self.at + 1).ok_or_else(refusal)?;
        Ok((&self.text[std::mem::replace(&mut self.at, end)..end], escapes))
    }

    /// The number, flag or null that starts here.
    fn word(&mut self) -> &'a str {
        let rest = &self.text[self.at..];
        let length = rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
        self.at += length;
        &rest[..length]
    }

    fn nested<T>(&mut self, closer: u8, visit: impl FnOnce(Members<'_, 'a>) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(refusal());
        }
        (self.at, self.depth) = (self.at + 1, self.depth + 1);
        let value = visit(Members { skim: self, closer, is_first: true })?;
        self.depth -= 1;
        self.take(closer).map(|()| value)
    }
}

fn by_serde_json<'a, V: Visitor<'a>>(text: &'a str, visitor: V) -> Result<V::Value> {
    let mut json = serde_json::Deserializer::from_str(text);
    let value = json.deserialize_any(visitor)?;
    json.end().map(|()| value)
}

impl<'a> Deserializer<'a> for &mut Skim<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.peek() {
            Some(b'{') => self.nested(b'}', |fields| visitor.visit_map(fields)),
            Some(b'[') => self.nested(b']', |items| visitor.visit_seq(items)),
            Some(b'"') => match self.string()? {
                (quoted, Escapes::None) => visitor.visit_borrowed_str(&quoted[1..quoted.len() - 1]),
                (quoted, Escapes::Letters) => {
                    visitor.visit_string(json_string::unescaped(&quoted[1..quoted.len() - 1]))
                }
                (quoted, Escapes::Numbers) => by_serde_json(quoted, visitor),
            },
            _ => match self.word() {
                "null" => visitor.visit_unit(),
                "true" => visitor.visit_bool(true),
                "false" => visitor.visit_bool(false),
                number => match number.parse() {
                    Ok(count) if !number.starts_with(['0', '+']) => visitor.visit_u64(count),
                    _ => by_serde_json(number, visitor),
                },
            },
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if self.peek() == Some(b'"') { self.string().map(drop) } else { self.deserialize_any(IgnoredAny).map(drop) }?;
        visitor.visit_unit()
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if self.peek() != Some(b'n') {
            return visitor.visit_some(self);
        }
        self.deserialize_any(IgnoredAny).and_then(|_| visitor.visit_none())
    }

    /// This is how a `RawValue` asks for its text, which it takes as the one field of that name.
    fn deserialize_newtype_struct<V: Visitor<'a>>(self, name: &'static str, visitor: V) -> Result<V::Value> {
        let start = self.peek().map(|_| self.at).ok_or_else(refusal)?;
        self.deserialize_ignored_any(IgnoredAny)?;
        let text = BorrowedStrDeserializer::new(&self.text[start..self.at]);
        visitor.visit_map(MapDeserializer::new([(name, text)].into_iter()))
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map struct enum identifier
    }
}

/// The fields of an object, or the items of a list.
struct Members<'s, 'a> {
    skim: &'s mut Skim<'a>,
    closer: u8,
    is_first: bool,
}

impl Members<'_, '_> {
    fn has_next(&mut self) -> Result<bool> {
        match self.skim.peek() {
            Some(byte) if byte == self.closer => Ok(false),
            _ if std::mem::take(&mut self.is_first) => Ok(true),
            _ => self.skim.take(b',').map(|()| true),
        }
    }
}

impl<'a> MapAccess<'a> for Members<'_, 'a> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        if !self.has_next()? {
            return Ok(None);
        }
        if self.skim.peek() == Some(b'"') { seed.deserialize(&mut *self.skim).map(Some) } else { Err(refusal()) }
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value> {
        self.skim.take(b':')?;
        seed.deserialize(&mut *self.skim)
    }
}

impl<'a> SeqAccess<'a> for Members<'_, 'a> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        if self.has_next()? { seed.deserialize(&mut *self.skim).map(Some) } else { Ok(None) }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use fastrand::Rng;
    use serde_json::Value;
    use serde_json::value::RawValue;

    use super::*;

    fn json(random: &mut Rng, depth: u8) -> String {
        let pieces =
            ["a", "é", "a run of plain letters ", r"\n", r"\t", r#"\""#, r"\\", r"\/\b\f\r", r"\u00e9\ud83d\ude00"];
        let string = |random: &mut Rng| {
            let (length, kinds) = (random.usize(..20), random.usize(1..=pieces.len()));
            format!("\"{}\"", (0..length).map(|_| pieces[random.usize(..kinds)]).collect::<String>())
        };
        match if depth == 0 { 5 } else { random.u8(..if depth < 3 { 6 } else { 4 }) } {
            0 => random
                .choice(["null", "true", "false", "0", "12", "-12", "1.5E+3", "18446744073709551616"])
                .unwrap()
                .into(),
            1..4 => string(random),
            4 => format!("[{}]", (0..random.u8(..3)).map(|_| json(random, depth + 1)).collect::<Vec<_>>().join(" , ")),
            _ => {
                let fields = (0..random.u8(..4)).map(|_| format!("{}: {}", string(random), json(random, depth + 1)));
                format!("{{{}}}", fields.collect::<Vec<_>>().join(","))
            }
        }
    }

    /// Gives whether the text was accepted.
    fn agrees<'a, T: Deserialize<'a> + std::fmt::Debug>(text: &'a str) -> bool {
        let Some(ours) = object::<T>(text) else { return false };
        assert_eq!(format!("{ours:?}"), format!("{:?}", serde_json::from_str::<T>(text).expect(text)), "{text}");
        true
    }

    #[test]
    fn it_reads_whole_json_as_serde_json_does_and_accepts_no_damage() {
        let mut random = Rng::with_seed(1);
        let accepted = |text: &str| {
            [agrees::<Value>(text), agrees::<IgnoredAny>(text), agrees::<BTreeMap<String, Option<&RawValue>>>(text)]
        };
        for _ in 0..2000 {
            let whole = json(&mut random, 0);
            assert_eq!(accepted(&whole), [true; 3], "{whole}");
            for _ in 0..8 {
                let at = whole.floor_char_boundary(random.usize(..whole.len()));
                let end = whole.ceil_char_boundary(at + random.usize(..2));
                let new = random.choice(["", "\"", "\\", "\t", ",", ":", "}", "]", "u", "0", "x", r"\ud800"]).unwrap();
                accepted(&[&whole[..at], new, &whole[end..]].concat());
            }
        }
    }

    #[test]
    fn deep_nesting_is_left_to_serde_json() {
        let nested = |depth: usize| format!("{{\"a\":{}{}}}", "[".repeat(depth), "]".repeat(depth));
        assert!(agrees::<Value>(&nested(90)) && !agrees::<IgnoredAny>(&nested(100_000)));
    }
}
