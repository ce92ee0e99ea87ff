//! Dictionary files: loading, saving and listing them.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueHint;
use sesspack::{Codec, Dictionary};
use tempfile::NamedTempFile;

use crate::{input, text};

/// Far past any dictionary, so that a wrong file is refused without being read whole.
const MAX_FILE_BYTES: u64 = 16 << 20;

#[derive(Debug, clap::Args)]
pub struct Dictionaries {
    /// A trained dictionary. If repeated, the first writes and all read
    #[arg(short = 'd', long = "dictionary", value_name = "D", value_hint = ValueHint::FilePath)]
    pub paths: Vec<PathBuf>,
}

/// A codec that writes with the first dictionary and reads with all.
pub fn codec(paths: &[PathBuf]) -> Result<Codec> {
    paths.iter().rev().try_fold(Codec::new(), |codec, path| Ok(codec.with_dictionary(load(path)?)))
}

pub fn load(path: &Path) -> Result<Dictionary> {
    let read = || -> Result<Dictionary> {
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
        Ok(Dictionary::from_bytes(&bytes)?)
    };
    read().with_context(|| format!("dictionary {}", input::name(path)))
}

/// Replaces `path` in one step, with a file that only its owner can read.
pub fn save(dictionary: &Dictionary, path: &Path) -> Result<()> {
    let write = || -> Result<()> {
        let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.write_all(&dictionary.to_bytes())?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub fn list(dictionary: &Dictionary, out: &mut impl Write) -> Result<()> {
    for word in dictionary.words() {
        writeln!(out, "word   {}", text::printable(&serde_json::to_string(word)?))?;
    }
    for shape in dictionary.shapes() {
        writeln!(out, "shape  {}", text::printable(&shape))?;
    }
    let (words, shapes) = (dictionary.words().count(), dictionary.shapes().count());
    let (id, bytes) = (dictionary.id(), dictionary.to_bytes().len());
    Ok(writeln!(out, "\nDictionary {id}: {words} words and {shapes} shapes in {bytes} bytes.")?)
}
