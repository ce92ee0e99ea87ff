//! Reads a file or standard input a line at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

const MAX_LINE_MIB: usize = 64;

/// How messages and tables refer to `path`.
pub fn name(path: &Path) -> String {
    if is_standard_input(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// Calls `handle` with the number and the text of each line that is not blank. An error gains the
/// file's name and the line's number.
pub fn for_each_line(path: &Path, mut handle: impl FnMut(usize, &str) -> Result<()>) -> Result<()> {
    let mut reader: Box<dyn BufRead> = if is_standard_input(path) {
        Box::new(io::stdin().lock())
    } else {
        Box::new(BufReader::new(File::open(path).with_context(|| name(path))?))
    };
    let mut line = Vec::new();
    for number in 1.. {
        line.clear();
        let mut bounded = reader.by_ref().take((MAX_LINE_MIB << 20) as u64 + 1);
        if bounded.read_until(b'\n', &mut line).with_context(|| name(path))? == 0 {
            break;
        }
        text(&line)
            .and_then(|text| if text.trim().is_empty() { Ok(()) } else { handle(number, text) })
            .with_context(|| format!("{}:{number}", name(path)))?;
    }
    Ok(())
}

pub fn check_line_length(len: usize) -> Result<()> {
    ensure!(len <= MAX_LINE_MIB << 20, "the line is over the limit of {MAX_LINE_MIB} MiB");
    Ok(())
}

fn text(line: &[u8]) -> Result<&str> {
    check_line_length(line.len())?;
    let text = str::from_utf8(line).map_err(|error| {
        anyhow!("column {} is not UTF-8; save the file as UTF-8", error.valid_up_to() + 1)
    })?;
    // Files that were joined with `cat` have a byte order mark on later lines too.
    Ok(text.trim_start_matches('\u{feff}').trim_ascii_end())
}

fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}
