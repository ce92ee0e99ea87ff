//! Writing has two steps: `ser` records the value on a `tape`, and the `writer` picks each part's
//! form.

mod json;
mod private;
mod ser;
mod strings;
mod tape;
mod writer;

use std::cell::Cell;

use serde::Serialize;

use self::tape::{Recorder, Tape};
pub(crate) use self::writer::Observer;
use self::writer::{Memory, Writer};
use super::spare::{Spare, borrow, give_back};
use crate::dictionary::Dictionary;
use crate::error::Result;
use crate::limits::budget::Budget;
use crate::limits::{Limit, Limits};
use crate::scan::Span;

/// What a value is encoded under.
#[derive(Clone, Copy)]
pub(crate) struct Encoder<'a> {
    pub(crate) dictionary: &'a Dictionary,
    pub(crate) limits: &'a Limits,
    /// No value refers to another, unless it is too random to guess.
    pub(crate) guess_protection: bool,
}

#[derive(Default)]
struct Workspace {
    tape: Tape,
    memory: Memory,
    out: Vec<u8>,
}

thread_local! {
    static WORKSPACE: Spare<Workspace> = const { Cell::new(None) };
}

/// Encodes `value` while `observer` watches, and lends the bytes to `then`.
#[inline]
pub(crate) fn encode<T: Serialize + ?Sized, R>(
    value: &T,
    Encoder { dictionary, limits, guess_protection }: Encoder<'_>,
    observer: &mut impl Observer,
    then: impl FnOnce(&[u8]) -> Result<R>,
) -> Result<R> {
    let mut workspace = borrow(&WORKSPACE);
    let Workspace { tape, memory, out } = &mut *workspace;
    let mut recorder = Recorder { tape, budget: Budget::new(limits) };
    value.serialize(&mut recorder)?;
    let Recorder { tape, budget } = &mut recorder;
    tape.failure.take().map_or(Ok(()), Err)?;
    Writer { dictionary, guess_protection, tape, budget, memory, observer, out }
        .value(0, Span::default());
    let result = limits.check(Limit::EncodedBytes, out.len()).and_then(|()| then(out));
    let size = tape.size();
    tape.clear();
    memory.clear();
    out.clear();
    give_back(&WORKSPACE, workspace, size);
    result
}
