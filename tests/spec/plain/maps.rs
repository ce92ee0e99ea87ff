//! "Attribute maps", "Patches", "Values outside a map" and "The session record".

use std::collections::HashSet;

use super::cursor::{BASE64URL, Cursor, is_in};
use super::{
    Change, Dictionary, Map, Patch, Requirement, Result, Session, Value, creation, require, value,
};

const FIVE_BIT: &str = "abcdefghijklmnopqrstuvwxyz_-.:/ ";

/// The built-in dictionary, or the trained one whose id is next.
fn dictionary<'d>(
    input: &mut Cursor<'_>,
    is_trained: bool,
    trained: &'d [Dictionary],
) -> Result<&'d Dictionary> {
    if !is_trained {
        return Ok(Dictionary::built_in());
    }
    let id = input.bits(32)? as u32;
    require(id != 0, "a trained dictionary's id is zero")?;
    trained.iter().find(|dictionary| dictionary.id == id).ok_or("an unknown dictionary")
}

fn header<'d>(input: &mut Cursor<'_>, trained: &'d [Dictionary]) -> Result<(&'d Dictionary, u64)> {
    require(input.bits(2)? == 1, "not version 1")?;
    let (is_trained, count) = (input.bits(1)? == 1, input.bits(5)?);
    let dictionary = dictionary(input, is_trained, trained)?;
    Ok((dictionary, if count == 31 { input.varint_plus(31)? } else { count }))
}

fn name(input: &mut Cursor<'_>, dictionary: &Dictionary) -> Result<String> {
    let first = u64::from(input.byte()?);
    let (form, name) = match first {
        0x00..=0x5F => return dictionary.word(first),
        0x60..=0x7F => return dictionary.word(96 + (first - 0x60) * 256 + input.bits(8)?),
        0x80..=0x9F => ("5-bit", input.packed(FIVE_BIT, first - 0x7F, false)?),
        0xA0..=0xDF => ("6-bit", input.packed(BASE64URL, first - 0x9F, false)?),
        0xE0..=0xFE => ("raw", input.utf8(first - 0xE0)?),
        _ => ("raw", input.varint_plus(31).and_then(|length| input.utf8(length))?),
    };
    let first_that_fits = match name.len() {
        _ if dictionary.words.contains(&name) => "word",
        1..=32 if is_in(FIVE_BIT, &name) => "5-bit",
        1..=64 if is_in(BASE64URL, &name) => "6-bit",
        _ => "raw",
    };
    require(form == first_that_fits, "the name has an earlier form").map(|()| name)
}

fn frame(input: &mut Cursor<'_>) -> Result<Vec<u8>> {
    let length = match input.byte()? {
        byte @ 0x00..=0x7F => return Ok(vec![byte]),
        0xFF => input.varint_plus(128)?,
        byte => u64::from(byte - 0x7F),
    };
    let value = input.bytes(length)?;
    require(!matches!(value, [0x00..=0x7F]), "the value frames itself").map(|()| value.to_vec())
}

fn require_distinct<'a>(mut names: impl Iterator<Item = &'a String>) -> Result<()> {
    let mut seen = HashSet::new();
    require(names.all(|name| seen.insert(name)), "a name is repeated")
}

pub fn map(input: &mut Cursor<'_>, trained: &[Dictionary]) -> Result<Map> {
    let (dictionary, count) = header(input, trained)?;
    let entries = input.many(count, |input| Ok((name(input, dictionary)?, frame(input)?)))?;
    require_distinct(entries.iter().map(|(name, _)| name))?;
    Ok(Map { dictionary: dictionary.id, entries })
}

fn change(input: &mut Cursor<'_>, dictionary: &Dictionary) -> Result<Change> {
    let operation = input.byte()?;
    let name = name(input, dictionary)?;
    let requires = match operation {
        0 | 1 => Requirement::Nothing,
        2 | 3 => Requirement::Absent,
        4 | 5 => Requirement::Bytes(frame(input)?),
        _ => return Err("no such operation"),
    };
    Ok(Change { name, requires, value: (operation % 2 == 1).then(|| frame(input)).transpose()? })
}

pub fn patch(input: &mut Cursor<'_>, trained: &[Dictionary]) -> Result<Patch> {
    let (dictionary, count) = header(input, trained)?;
    let changes = input.many(count, |input| change(input, dictionary))?;
    require_distinct(changes.iter().map(|change| &change.name))?;
    Ok(Patch { dictionary: dictionary.id, changes })
}

pub fn apply(patch: Patch, mut map: Map) -> Result<Map> {
    require(patch.dictionary == map.dictionary, "different dictionaries")?;
    for Change { name, requires, value } in patch.changes {
        let place = map.entries.iter().position(|entry| entry.0 == name);
        let holds = match requires {
            Requirement::Nothing => true,
            Requirement::Absent => place.is_none(),
            Requirement::Bytes(bytes) => place.is_some_and(|at| map.entries[at].1 == bytes),
        };
        require(holds, "a conflict")?;
        match (place, value) {
            (Some(at), Some(value)) => map.entries[at].1 = value,
            (Some(at), None) => drop(map.entries.remove(at)),
            (None, Some(value)) => map.entries.push((name, value)),
            (None, None) => {}
        }
    }
    Ok(map)
}

pub fn lone_value(input: &mut Cursor<'_>, trained: &[Dictionary]) -> Result<Value> {
    let is_trained = input.rest().starts_with(&[0xFF]);
    input.bytes(is_trained.into())?;
    let dictionary = dictionary(input, is_trained, trained)?;
    value(input, dictionary)
}

pub fn session(input: &mut Cursor<'_>, trained: &[Dictionary]) -> Result<Session> {
    Ok(Session { creation: creation(input)?, access: input.varint()?, map: map(input, trained)? })
}
