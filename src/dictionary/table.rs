//! A dictionary's table, wherever it lives.

use std::ops::Deref;

/// The same `const fn` builds both kinds: the compiler runs it for the built-in dictionary, so that
/// a process need not.
pub(super) enum Table<T: ?Sized + 'static> {
    BuiltIn(&'static T),
    Trained(Box<T>),
}

impl<T: ?Sized> Deref for Table<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        match self {
            Self::BuiltIn(table) => table,
            Self::Trained(table) => table,
        }
    }
}
