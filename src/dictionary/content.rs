//! What a dictionary holds, before it is indexed.

use super::code::Lengths;

/// A value that a shape fixes, so that objects of that shape need not store it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Constant<Text> {
    Null,
    Bool(bool),
    Unsigned(u64),
    String(Text),
    EmptyList,
    EmptyMap,
}

impl<Text> Constant<Text> {
    #[inline]
    pub(crate) fn map<'a, Other>(
        &'a self,
        convert: impl FnOnce(&'a Text) -> Other,
    ) -> Constant<Other> {
        match self {
            Self::Null => Constant::Null,
            Self::Bool(value) => Constant::Bool(*value),
            Self::Unsigned(value) => Constant::Unsigned(*value),
            Self::String(text) => Constant::String(convert(text)),
            Self::EmptyList => Constant::EmptyList,
            Self::EmptyMap => Constant::EmptyMap,
        }
    }
}

/// One key of a shape.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Field<Text> {
    pub(crate) key: Text,
    pub(crate) constant: Option<Constant<Text>>,
}

impl<Text> Field<Text> {
    #[inline]
    pub(crate) fn map<'a, Other>(
        &'a self,
        mut convert: impl FnMut(&'a Text) -> Other,
    ) -> Field<Other> {
        let key = convert(&self.key);
        Field { key, constant: self.constant.as_ref().map(|constant| constant.map(convert)) }
    }
}

#[derive(Clone)]
pub(crate) struct Content<Text> {
    pub(crate) words: Vec<Text>,
    pub(crate) shapes: Vec<Vec<Field<Text>>>,
    pub(crate) lengths: Lengths,
}
