//! Cuts a file or standard input into records: JSON objects, or else lines.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

const MAX_RECORD_MIB: usize = 64;
/// Files that were joined with `cat` have one before later records too.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// How messages and tables refer to `path`.
pub fn name(path: &Path) -> String {
    let name = path.display().to_string();
    // A URL, a session or a key that was given in a file's place is not repeated.
    let is_key = name.len() >= 32 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    match is_standard_input(path) {
        true => "<stdin>".to_owned(),
        false if (is_key || name.contains(['@', '{', '='])) && !path.exists() => {
            "<file>".to_owned()
        }
        false => name,
    }
}

/// Calls `handle` with the first line's number and the text of each record. A record is a JSON
/// object, on any number of lines and alone or in an array, or else a line that is not blank. An
/// error gains the file's name and the record's place.
pub fn for_each_record(
    path: &Path,
    mut handle: impl FnMut(usize, &str) -> Result<()>,
) -> Result<()> {
    let reader: Box<dyn BufRead> = if is_standard_input(path) {
        Box::new(io::stdin().lock())
    } else {
        Box::new(BufReader::new(File::open(path).with_context(|| name(path))?))
    };
    let mut records = Records { reader, text: Vec::new(), line: 1, array_index: None };
    while records.skip_to_next().with_context(|| format!("{}:{}", name(path), records.line))? {
        let (line, array_index) = (records.line, records.array_index);
        records.read().and_then(|text| handle(line, text)).with_context(|| match array_index {
            Some(index) => format!("{}:{line}: session {} of the array", name(path), index + 1),
            None => format!("{}:{line}", name(path)),
        })?;
    }
    Ok(())
}

pub fn check_record_length(len: usize) -> Result<()> {
    ensure!(len <= MAX_RECORD_MIB << 20, "the session is over the limit of {MAX_RECORD_MIB} MiB");
    Ok(())
}

fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

struct Records {
    reader: Box<dyn BufRead>,
    text: Vec<u8>,
    line: usize,
    /// Inside an array, how many of its records have been read.
    array_index: Option<usize>,
}

impl Records {
    /// Steps over what stands between records, and says whether another follows.
    fn skip_to_next(&mut self) -> Result<bool> {
        let mut skipped = 0;
        while let Some(&byte) = self.reader.fill_buf()?.first() {
            match (byte, self.array_index) {
                (b'\n', _) => self.line += 1,
                (b'[', None) => self.array_index = Some(0),
                (b']', Some(_)) => self.array_index = None,
                (b',', Some(_)) => {}
                _ if byte.is_ascii_whitespace() => {}
                // No record starts with this byte.
                _ if byte == BYTE_ORDER_MARK[0] => {
                    let mut start = Vec::new();
                    (&mut self.reader).take(3).read_to_end(&mut start)?;
                    ensure!(start == BYTE_ORDER_MARK, "this is neither a JSON object nor hex");
                    continue;
                }
                _ => return Ok(true),
            }
            self.reader.consume(1);
            skipped = if byte == b'\n' { 0 } else { skipped + 1 };
            check_record_length(skipped)?;
        }
        ensure!(self.array_index.is_none(), "the input ends inside an array");
        Ok(false)
    }

    fn read(&mut self) -> Result<&str> {
        self.text.clear();
        let mut object = self.reader.fill_buf()?.starts_with(b"{").then(ObjectEnd::default);
        loop {
            let buffer = self.reader.fill_buf()?;
            let end = match &mut object {
                Some(object) => object.find(buffer),
                None => buffer.iter().position(|byte| b"\r\n".contains(byte)),
            };
            let len = end.unwrap_or(buffer.len());
            self.text.extend_from_slice(&buffer[..len]);
            self.reader.consume(len);
            check_record_length(self.text.len())?;
            if end.is_some() || len == 0 {
                break;
            }
        }
        self.line += object.map_or(0, |object| object.line_breaks);
        self.array_index = self.array_index.map(|index| index + 1);
        str::from_utf8(self.text.trim_ascii_end()).map_err(|error| {
            anyhow!("column {} is not UTF-8; save the file as UTF-8", error.valid_up_to() + 1)
        })
    }
}

/// Finds where a JSON object ends, in text that arrives in pieces. The parser judges the rest.
#[derive(Default)]
struct ObjectEnd {
    depth: usize,
    in_string: bool,
    escaped: bool,
    line_breaks: usize,
}

impl ObjectEnd {
    fn find(&mut self, piece: &[u8]) -> Option<usize> {
        for (at, &byte) in piece.iter().enumerate() {
            match (byte, self.in_string) {
                // No string holds a line break, so this record was cut short.
                (b'\n', true) => return Some(at),
                _ if std::mem::take(&mut self.escaped) => {}
                (b'\\', true) => self.escaped = true,
                (b'"', _) => self.in_string = !self.in_string,
                (b'\n', false) => self.line_breaks += 1,
                (b'{', false) => self.depth += 1,
                (b'}', false) if self.depth == 1 => return Some(at + 1),
                (b'}', false) => self.depth -= 1,
                _ => {}
            }
        }
        None
    }
}
