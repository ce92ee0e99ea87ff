//! Finds the shapes that have a given list of keys.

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

pub(super) struct ShapeIndex {
    /// Those with the same keys stand together, and those with the most constants first.
    pub(super) shapes: Vec<Shape>,
    /// Each list of keys, and its range of `shapes`.
    groups: HashTable<(Vec<u8>, Span)>,
}

impl ShapeIndex {
    /// `shapes` are ranges of `fields`, whose text is in `buffer`.
    pub(super) fn new(buffer: &str, fields: &[Field<Span>], shapes: &[Span]) -> Self {
        let describe = |(index, shape): (u16, &Span)| {
            let fields = &fields[shape.range()];
            let keys = fields.iter().flat_map(|it| [it.key.bytes_of(buffer), &[KEY_END]]);
            let varying = fields.iter().filter(|field| field.constant.is_none()).count();
            let fixed = fields.iter().rposition(|it| it.constant.is_some()).map_or(0, |at| at + 1);
            let up_to_last_constant = Span::new(shape.start(), shape.start() + fixed);
            (keys.collect::<Vec<&[u8]>>().concat(), varying, Shape { index, up_to_last_constant })
        };
        let mut sorted: Vec<(Vec<u8>, usize, Shape)> = (0..).zip(shapes).map(describe).collect();
        sorted.sort_by(|a, b| (&a.0, a.1).cmp(&(&b.0, b.1)));
        let (mut groups, mut start) = (HashTable::with_capacity(sorted.len()), 0);
        for group in sorted.chunk_by(|a, b| a.0 == b.0) {
            let entry = (group[0].0.clone(), Span::new(start, start + group.len()));
            groups.insert_unique(hash(&entry.0), entry, |(keys, _)| hash(keys));
            start += group.len();
        }
        Self { shapes: sorted.into_iter().map(|(.., shape)| shape).collect(), groups }
    }

    #[inline]
    pub(super) fn with_keys(&self, keys: &[u8], hash: u64) -> Span {
        self.groups.find(hash, |(known, _)| known == keys).map_or(Span::default(), |group| group.1)
    }
}
