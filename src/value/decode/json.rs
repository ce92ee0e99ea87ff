//! Prints a stored value as JSON text.

use super::item::Item;
use super::reader::Reader;
use crate::error::Result;
use crate::limits::budget::Budget;
use crate::text::decimal::print_digits;
use crate::value::json::{LETTERS, Style};

/// Prints `item` and all that it contains. An item that the parser never records is left to
/// `other`, which may print or refuse it.
pub(super) fn print<'a>(
    item: Item<'a>,
    reader: &mut Reader<'a>,
    style: &Style,
    other: fn(Item<'a>, &mut Reader<'a>, &mut String) -> Result<()>,
    out: &mut String,
) -> Result<()> {
    match item {
        Item::Null => out.push_str("null"),
        Item::Bool(value) => out.push_str(if value { "true" } else { "false" }),
        Item::Unsigned(value) => print_digits(value, 1, out),
        Item::Negative(value) => out.push_str(itoa::Buffer::new().format(!i128::from(value))),
        Item::Decimal(decimal) if decimal.scale > 0 => decimal.print(out),
        Item::String(text) => print_string(reader.text(text), style, &reader.budget, out)?,
        Item::List(mut list) => {
            reader.budget.enter()?;
            out.push('[');
            let mut is_first = true;
            while reader.next_element(&mut list) {
                if !std::mem::take(&mut is_first) {
                    punctuate(',', style, out);
                }
                print(reader.next()?, reader, style, other, out)?;
            }
            out.push(']');
            reader.budget.leave();
        }
        Item::Map(mut map) if map.has_string_keys() => {
            reader.budget.enter()?;
            out.push('{');
            let mut is_first = true;
            while let Some(Item::String(key)) = reader.next_key(&mut map)? {
                if !std::mem::take(&mut is_first) {
                    punctuate(',', style, out);
                }
                print_string(reader.text(key), style, &reader.budget, out)?;
                punctuate(':', style, out);
                match reader.next_value(&map)? {
                    Item::String(text) => {
                        print_string(reader.text(text), style, &reader.budget, out)?
                    }
                    value => print(value, reader, style, other, out)?,
                }
            }
            out.push('}');
            reader.budget.leave();
        }
        _ => other(item, reader, out)?,
    }
    reader.budget.afford(out.len())
}

#[inline]
fn punctuate(mark: char, style: &Style, out: &mut String) {
    out.push(mark);
    if style.spaced {
        out.push(' ');
    }
}

#[inline(always)]
pub(super) fn print_string(
    text: &str,
    style: &Style,
    budget: &Budget,
    out: &mut String,
) -> Result<()> {
    let style = style.of_string(text);
    out.push('"');
    if style.plain_len(text) == text.len() {
        budget.afford(out.len() + text.len())?;
        out.push_str(text);
    } else {
        print_escaped(text, style, budget, out)?;
    }
    out.push('"');
    Ok(())
}

#[inline(never)]
fn print_escaped(mut text: &str, style: &Style, budget: &Budget, out: &mut String) -> Result<()> {
    loop {
        let (plain, rest) = text.split_at(style.plain_len(text));
        // Escapes can make a string six times as long.
        budget.afford(out.len() + plain.len())?;
        out.push_str(plain);
        let mut characters = rest.chars();
        let Some(character) = characters.next() else { return Ok(()) };
        match style.lettered.iter().position(|&known| char::from(known) == character) {
            Some(index) => out.extend(['\\', LETTERS[index].into()]),
            None => {
                for unit in character.encode_utf16(&mut [0; 2]) {
                    let digit =
                        |shift: u16| style.hex_digits[usize::from(*unit >> shift & 15)].into();
                    out.extend(['\\', 'u'].into_iter().chain([12, 8, 4, 0].map(digit)));
                }
            }
        }
        text = characters.as_str();
    }
}
