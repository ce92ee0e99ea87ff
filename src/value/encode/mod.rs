//! Writing has two steps: `ser` records the value on a `tape`, and the `writer` picks each part's
//! form.

mod embedded;
mod json;
mod key_lists;
mod objects;
mod private;
mod recorder;
mod ser;
mod strings;
mod tape;
mod writer;

use std::cell::Cell;

use serde::Serialize;

use self::recorder::Recorder;
use self::tape::Tape;
pub(crate) use self::writer::Observer;
use self::writer::{Writer, Written};
use super::spare::{Spare, borrow, give_back};
use crate::dictionary::Dictionary;
use crate::error::Result;
use crate::limits::budget::Budget;
use crate::limits::{Limit, Limits};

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
    written: Written,
}

thread_local! {
    static WORKSPACE: Spare<Workspace> = const { Cell::new(None) };
}

/// Encodes `value` while `observer` watches, and lends the bytes to `then`.
#[inline]
pub(crate) fn encode<T: Serialize + ?Sized, R>(
    value: &T,
    Encoder { dictionary, limits, guess_protection }: Encoder<'_>,
    observer: Option<&mut dyn Observer>,
    then: impl FnOnce(&[u8]) -> Result<R>,
) -> Result<R> {
    let mut workspace = borrow(&WORKSPACE);
    let Workspace { tape, written } = &mut *workspace;
    // An observer must see each key being spelled.
    tape.key_lists.begin(observer.is_none().then(|| dictionary.serial()));
    let mut recorder = Recorder::new(tape, dictionary, Budget::new(limits));
    value.serialize(&mut recorder)?;
    recorder.failure.map_or(Ok(()), Err)?;
    let mut budget = Budget::new(limits);
    budget.take_charges(recorder.budget);
    tape.pad_text();
    written.repeats.guess_protection = guess_protection;
    let observer = observer.map(|observer| observer as &mut dyn Observer);
    Writer { dictionary, tape, budget, written, observer }.values(0, 1);
    let out = &written.out;
    let result = limits.check(Limit::EncodedBytes, out.len()).and_then(|()| then(out));
    let size = tape.size();
    tape.clear();
    written.clear();
    give_back(&WORKSPACE, workspace, size);
    result
}
