//! One value to bytes and back, for the whole serde data model.
//!
//! Writing has two steps: `ser` records the value on a `tape`, and the `writer` picks each part's
//! form. Reading has one: `de` pulls items from the `reader`.

mod any;
mod de;
mod de_key;
mod inspect;
mod item;
mod json;
mod read_string;
mod reader;
mod ser;
mod serde_errors;
mod tape;
mod write_string;
mod writer;

use std::cell::Cell;
use std::thread::LocalKey;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::any::Value;
pub use self::inspect::Part;
use self::reader::{History, Reader};
use self::tape::{Recorder, Tape};
pub(crate) use self::writer::Observer;
use self::writer::{Memory, Writer};
use crate::budget::Budget;
use crate::dictionary::Dictionary;
use crate::error::Result;
use crate::limits::{Limit, Limits};
use crate::span::Span;

#[derive(Default)]
struct Workspace {
    tape: Tape,
    memory: Memory,
    out: Vec<u8>,
}

type Spare<T> = Cell<Option<Box<T>>>;

thread_local! {
    // Reusing these buffers spares a small value all allocation.
    static WORKSPACE: Spare<Workspace> = const { Cell::new(None) };
    static HISTORY: Spare<History> = const { Cell::new(None) };
}

/// Buffers that grew past this are freed, so that one large value does not stay with a thread.
const KEEP_BYTES: usize = 64 << 10;

/// The thread's buffers, or new ones if a `Serialize` impl or a destructor has re-entered.
#[inline]
fn take<T: Default>(spare: &'static LocalKey<Spare<T>>) -> Box<T> {
    spare.try_with(Cell::take).ok().flatten().unwrap_or_default()
}

#[inline]
fn give_back<T>(spare: &'static LocalKey<Spare<T>>, buffers: Box<T>, size: usize) {
    if size <= KEEP_BYTES {
        // A thread that is ending has no more use for them.
        spare.try_with(|cell| cell.set(Some(buffers))).ok();
    }
}

/// Encodes `value`, and lends the bytes to `then`.
#[inline]
pub(crate) fn encode<T: Serialize + ?Sized, R>(
    value: &T,
    dictionary: &Dictionary,
    limits: &Limits,
    then: impl FnOnce(&[u8]) -> Result<R>,
) -> Result<R> {
    encode_observed(value, dictionary, limits, &mut (), then)
}

#[inline]
pub(crate) fn encode_observed<T: Serialize + ?Sized, R>(
    value: &T,
    dictionary: &Dictionary,
    limits: &Limits,
    observer: &mut impl Observer,
    then: impl FnOnce(&[u8]) -> Result<R>,
) -> Result<R> {
    let mut workspace = take(&WORKSPACE);
    let Workspace { tape, memory, out } = &mut *workspace;
    let mut recorder = Recorder { tape, budget: Budget::new(limits) };
    value.serialize(&mut recorder)?;
    let Recorder { tape, budget } = &mut recorder;
    tape.failure.take().map_or(Ok(()), Err)?;
    Writer { dictionary, tape, budget, memory, observer, out }.value(0, Span::default());
    let result = limits.check(Limit::EncodedBytes, out.len()).and_then(|()| then(out));
    let size = tape.size();
    tape.clear();
    memory.clear();
    out.clear();
    give_back(&WORKSPACE, workspace, size);
    result
}

/// Runs `read` over exactly one value.
#[inline]
fn with_reader<T>(
    bytes: &[u8],
    dictionary: &Dictionary,
    limits: &Limits,
    read: impl FnOnce(&mut Reader<'_>) -> Result<T>,
) -> Result<T> {
    limits.check(Limit::EncodedBytes, bytes.len())?;
    let mut history = take(&HISTORY);
    let mut reader = Reader::new(bytes, dictionary, Budget::new(limits), &mut history);
    let mut result = read(&mut reader);
    if result.is_ok()
        && let Err(error) = reader.input.finish()
    {
        result = Err(error);
    }
    let size = history.size();
    history.clear();
    give_back(&HISTORY, history, size);
    result
}

#[inline]
pub(crate) fn decode<T: DeserializeOwned>(
    bytes: &[u8],
    dictionary: &Dictionary,
    limits: &Limits,
) -> Result<T> {
    with_reader(bytes, dictionary, limits, |reader| T::deserialize(reader))
}

pub(crate) fn inspect(bytes: &[u8], dictionary: &Dictionary, limits: &Limits) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    with_reader(bytes, dictionary, limits, |reader| inspect::walk(reader, "", &mut parts))?;
    Ok(parts)
}

/// Encodes one value, with the built-in dictionary and the default limits.
///
/// ```
/// let bytes = sesspack::to_vec("67e55044-10b1-426f-9247-bb680e5fe0c8")?;
/// assert_eq!(bytes.len(), 17);
/// # Ok::<(), sesspack::Error>(())
/// ```
pub fn to_vec<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>> {
    encode(value, Dictionary::built_in(), &Limits::DEFAULT, |bytes| Ok(bytes.to_vec()))
}

/// Decodes one value that [`to_vec`] wrote.
///
/// ```
/// let roles: Vec<String> = sesspack::from_slice(&sesspack::to_vec(&["admin", "editor"])?)?;
/// assert_eq!(roles, ["admin", "editor"]);
/// # Ok::<(), sesspack::Error>(())
/// ```
pub fn from_slice<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    decode(bytes, Dictionary::built_in(), &Limits::DEFAULT)
}
