//! Reading has one step: `de` pulls items from the `reader`.

/// Defines `Deserializer` methods that leave the work to the reader.
macro_rules! forward_to_reader {
    ($($method:ident($($argument:ident: $type:ty),*)),*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $($argument: $type,)* visitor: V) -> Result<V::Value> {
            self.into_reader().$method($($argument,)* visitor)
        }
    )*};
}

mod bytes;
mod children;
mod de;
mod item;
mod json;
mod key;
mod private;
mod reader;
mod strings;

use std::cell::Cell;

use serde::de::DeserializeOwned;

pub(crate) use self::item::{Item, List};
use self::reader::History;
pub(crate) use self::reader::Reader;
use super::spare::{Spare, borrow, give_back};
use crate::dictionary::Dictionary;
use crate::error::Result;
use crate::limits::budget::Budget;

thread_local! {
    static HISTORY: Spare<History> = const { Cell::new(None) };
}

/// Runs `read` over exactly one value, and charges it to `budget`.
#[inline(always)]
pub(crate) fn with_reader<T>(
    bytes: &[u8],
    dictionary: &Dictionary,
    budget: &mut Budget,
    read: impl FnOnce(&mut Reader<'_>) -> Result<T>,
) -> Result<T> {
    let mut history = borrow(&HISTORY);
    let mut reader = Reader::new(bytes, dictionary, *budget, &mut history);
    let mut result = read(&mut reader);
    if let Some(fault) = reader.fault.take() {
        result = Err(fault.at_byte(reader.item_start));
    } else if result.is_ok()
        && let Err(error) = reader.input.finish()
    {
        result = Err(error);
    }
    match &result {
        Ok(_) => budget.take_charges(reader.budget),
        Err(error) => budget.take_failed_charges(reader.budget, reader.history.text.len(), error),
    }
    let size = history.size();
    history.clear();
    give_back(&HISTORY, history, size);
    result
}

#[inline(always)]
pub(crate) fn decode<T: DeserializeOwned>(
    bytes: &[u8],
    dictionary: &Dictionary,
    budget: &mut Budget,
) -> Result<T> {
    with_reader(bytes, dictionary, budget, |reader| T::deserialize(reader))
}
