//! A dictionary's shapes: by their index for the decoder, and by their keys for the encoder.

use hashbrown::HashTable;

use super::content::Field;
use crate::scan::{Span, hash};

/// Follows each key where a list of keys is one text. No UTF-8 has this byte.
pub(crate) const KEY_END: u8 = 0xff;

/// A shape, as the encoder tries it.
pub(crate) struct Shape {
    pub(crate) index: u16,
    /// Its fields without the last ones that any value fits.
    pub(crate) up_to_last_constant: Span,
}

#[derive(Default)]
pub(crate) struct Shapes {
    fields: Vec<Field<Span>>,
    /// Each shape's range of `fields`, and the bytes of its keys.
    by_index: Vec<(Span, usize)>,
    /// Those with the same keys stand together, and those with the most constants first.
    by_keys: Vec<Shape>,
    /// The text of each shape's list of keys.
    keys: Vec<u8>,
    /// Each different list in `keys`, and its range of `by_keys`.
    groups: HashTable<(Span, Span)>,
}

impl Shapes {
    /// The spans in the fields point into `text`.
    pub(super) fn new(
        text: &str,
        shapes: impl IntoIterator<Item = impl IntoIterator<Item = Field<Span>>>,
    ) -> Self {
        let (mut all, mut sorted) = (Self::default(), Vec::new());
        for (index, shape) in (0..).zip(shapes) {
            let (first, keys_start) = (all.fields.len(), all.keys.len());
            all.fields.extend(shape);
            let fields = &all.fields[first..];
            for field in fields {
                all.keys.extend_from_slice(field.key.bytes_of(text));
                all.keys.push(KEY_END);
            }
            let keys = Span::new(keys_start, all.keys.len());
            all.by_index.push((Span::new(first, all.fields.len()), keys.len() - fields.len()));
            let varying = fields.iter().filter(|field| field.constant.is_none()).count();
            let fixed = fields.iter().rposition(|it| it.constant.is_some()).map_or(0, |at| at + 1);
            let up_to_last_constant = Span::new(first, first + fixed);
            sorted.push((keys, varying, Shape { index, up_to_last_constant }));
        }
        let keys = |span: Span| &all.keys[span.range()];
        sorted.sort_by_key(|&(list, varying, _)| (keys(list), varying));
        let mut start = 0;
        for group in sorted.chunk_by(|a, b| keys(a.0) == keys(b.0)) {
            let entry = (group[0].0, Span::new(start, start + group.len()));
            all.groups.insert_unique(hash(keys(entry.0)), entry, |&(list, _)| hash(keys(list)));
            start += group.len();
        }
        Self { by_keys: sorted.into_iter().map(|(.., shape)| shape).collect(), ..all }
    }

    pub(super) fn len(&self) -> usize {
        self.by_index.len()
    }

    /// A shape, as a range for [`Self::fields`], and the bytes of its keys.
    #[inline]
    pub(crate) fn get(&self, index: usize) -> Option<(Span, usize)> {
        self.by_index.get(index).copied()
    }

    #[inline]
    pub(crate) fn fields(&self, range: Span) -> &[Field<Span>] {
        &self.fields[range.range()]
    }

    #[inline(always)]
    pub(crate) fn field(&self, index: usize) -> &Field<Span> {
        &self.fields[index]
    }

    /// The shapes that have `keys`, as a range for [`Self::group`].
    #[inline]
    pub(crate) fn find_group(&self, keys: &[u8], hash: u64) -> Span {
        let found = self.groups.find(hash, |(known, _)| self.keys[known.range()] == *keys);
        found.map_or(Span::default(), |&(_, group)| group)
    }

    #[inline]
    pub(crate) fn group(&self, range: Span) -> &[Shape] {
        &self.by_keys[range.range()]
    }
}
