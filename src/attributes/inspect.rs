//! Where each byte of a map goes.

use super::{Attributes, frame};
use crate::error::Result;
use crate::quoted::quoted;
use crate::value::{self, Part};

impl Attributes {
    /// Accounts for every byte of [`to_bytes`](Self::to_bytes), in order. The parts hold names
    /// and values in the clear.
    ///
    /// ```
    /// let mut attributes = sesspack::Attributes::new();
    /// attributes.insert("cart", &[3, 14, 15])?;
    /// for part in attributes.inspect()? {
    ///     println!("{:?} {} {}", part.range, part.form, part.text);
    /// }
    /// # Ok::<(), sesspack::Error>(())
    /// ```
    pub fn inspect(&self) -> Result<Vec<Part>> {
        let (dictionary, header) = (self.context.dictionary(), self.header());
        let mut at = header.encoded_len();
        let text = format!("count {}, dictionary {}", header.count, header.dictionary);
        let mut parts = vec![Part { range: 0..at, depth: 0, form: "map header", text }];
        for (name, bytes) in self.table.iter() {
            let name_end = at + name.encoded_len();
            let text = quoted(&name.text(dictionary));
            parts.push(Part { range: at..name_end, depth: 0, form: name.form(), text });

            at = name_end + frame::encoded_len(bytes);
            let start = at - bytes.len();
            if start > name_end {
                let text = format!("length {}", bytes.len());
                parts.push(Part { range: name_end..start, depth: 1, form: "frame", text });
            }
            let inner = value::inspect(bytes, dictionary, self.context.limits())
                .map_err(|error| error.shifted(start))?;
            parts.extend(inner.into_iter().map(|part| Part {
                range: start + part.range.start..start + part.range.end,
                depth: part.depth + 1,
                ..part
            }));
        }
        Ok(parts)
    }
}
