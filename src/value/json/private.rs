//! serde_json's `RawValue`, and its `Number` under `arbitrary_precision`.
//!
//! Both serialize as a struct of one specially named field that holds JSON text. Stored like
//! that, no other type could read them. So each is stored as the plain value that it spells, and
//! keeps the struct only where that value would not give back the same text.

#[derive(Clone, Copy, PartialEq)]
pub(in crate::value) enum Private {
    Number,
    RawValue,
}

impl Private {
    #[inline]
    pub(in crate::value) fn name(self) -> &'static str {
        match self {
            Self::Number => "$serde_json::private::Number",
            Self::RawValue => "$serde_json::private::RawValue",
        }
    }

    #[inline]
    pub(in crate::value) fn named(name: &str) -> Option<Self> {
        [Self::Number, Self::RawValue].into_iter().find(|private| private.name() == name)
    }
}
