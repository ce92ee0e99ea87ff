//! URLs and keys, from a flag, a file or the environment. No error quotes one.

use std::env::{self, VarError};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use sesspack_store::KeyRing;

const MAX_FILE_BYTES: u64 = 1 << 20;

/// The flag comes first, then the file, then the variable.
pub fn url(flag: Option<&str>, file: Option<&Path>, variable: &str) -> Result<Option<String>> {
    let Some(file) = file else {
        return flag.map_or_else(|| environment(variable), |url| Ok(Some(url.to_owned())));
    };
    let read = || -> Result<String> {
        let mut lines = lines_of(file)?;
        ensure!(lines.len() == 1, "it must have one URL, and has {} lines", lines.len());
        Ok(lines.remove(0))
    };
    read().map(Some).with_context(|| name("URL", file))
}

/// The flags come first, then the file, then the variable.
pub fn keys(flags: &[String], file: Option<&Path>, variable: &str) -> Result<Option<KeyRing>> {
    match file {
        Some(file) => {
            Some(lines_of(file).and_then(|lines| ring(&lines)).with_context(|| name("key", file)))
        }
        None if !flags.is_empty() => Some(ring(flags).context("--key")),
        None => environment(variable)?.map(|text| ring(&[text]).context(variable.to_owned())),
    }
    .transpose()
}

fn ring(lines: &[String]) -> Result<KeyRing> {
    let is_separator = |character: char| character == ',' || character.is_whitespace();
    let keys = lines.iter().flat_map(|line| line.split(is_separator));
    Ok(KeyRing::from_hex(keys.filter(|key| !key.is_empty()))?)
}

fn environment(variable: &str) -> Result<Option<String>> {
    match env::var(variable) {
        Ok(text) => Ok(Some(text).filter(|text| !text.trim().is_empty())),
        Err(VarError::NotPresent) => Ok(None),
        Err(VarError::NotUnicode(_)) => bail!("{variable} is not UTF-8"),
    }
}

/// The lines that are neither blank nor comments.
fn lines_of(path: &Path) -> Result<Vec<String>> {
    let text = io::read_to_string(File::open(path)?.take(MAX_FILE_BYTES))?;
    let is_padding = |character: char| character == '\u{feff}' || character.is_whitespace();
    let lines = text.split(['\r', '\n']).map(|line| line.trim_matches(is_padding));
    Ok(lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(Into::into).collect())
}

/// A path that does not exist may be the secret itself, given to the wrong flag.
fn name(kind: &str, file: &Path) -> String {
    match file.exists() {
        true => format!("the {kind} file {}", file.display()),
        false => format!("the {kind} file"),
    }
}
