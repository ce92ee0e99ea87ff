//! Where each byte of a map goes.

mod value;

pub use self::value::Part;
use crate::attributes::header::Header;
use crate::attributes::name::Name;
use crate::attributes::{Attributes, Config, frame};
use crate::dictionary::Dictionary;
use crate::error::{ErrorKind, Result};
use crate::limits::Limit;
use crate::limits::budget::Budget;
use crate::scan::quoted;
use crate::value::decode::with_reader;
use crate::wire::Cursor;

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
        self.check_decoded_size()?;
        let mut parts = Vec::new();
        walk_map(&self.config, &self.to_bytes(), &mut parts)?;
        Ok(parts)
    }
}

pub(crate) fn walk_map(config: &Config, map: &[u8], parts: &mut Vec<Part>) -> Result<()> {
    config.limits().check(Limit::EncodedBytes, map.len())?;
    let mut input = Cursor::new(map);
    let header = Header::read(&mut input)?;
    let text = format!("count {}, dictionary {}", header.count, header.dictionary);
    parts.push(Part { range: 0..input.position(), depth: 0, form: "map header", text });
    let config = config.reading(header.dictionary)?;
    let mut budget = config.budget();
    (0..header.count)
        .try_for_each(|_| walk_entry(config.dictionary(), &mut budget, &mut input, parts))?;
    input.finish()
}

fn walk_entry(
    dictionary: &Dictionary,
    budget: &mut Budget,
    input: &mut Cursor<'_>,
    parts: &mut Vec<Part>,
) -> Result<()> {
    let name_start = input.position();
    let name = Name::read(input, dictionary)?;
    let name_end = input.position();
    let text = quoted(&name.text(dictionary));
    parts.push(Part { range: name_start..name_end, depth: 0, form: name.form(), text });

    // A value that is cut short is shown as far as it goes.
    let (bytes, start, framing) = match frame::read(input) {
        Ok(bytes) => (bytes, input.position() - bytes.len(), Ok(())),
        Err(error) if *error.kind() == ErrorKind::Truncated => {
            (input.rest(), input.position(), Err(error))
        }
        Err(error) => return Err(error),
    };
    if start > name_end {
        let more = if framing.is_ok() { "" } else { "over " };
        let text = format!("length {more}{}", bytes.len());
        parts.push(Part { range: name_end..start, depth: 1, form: "frame", text });
    }
    let first = parts.len();
    let reading = with_reader(bytes, dictionary, budget, |reader| value::walk(reader, "", parts))
        .map_err(|it| it.shifted(start));
    for part in &mut parts[first..] {
        part.range = start + part.range.start..start + part.range.end;
        part.depth += 1;
    }
    framing.and(reading)
}
