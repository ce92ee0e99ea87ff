//! Loads the session files, each split into a training half and a measured half.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

/// A session's attributes.
pub type Session = serde_json::Map<String, serde_json::Value>;

/// One application's sessions.
pub struct File {
    pub name: String,
    /// The first half, which is all that a dictionary may learn from.
    pub training: Vec<Session>,
    /// The second half, on which every figure is taken.
    pub measured: Vec<Session>,
}

/// Files that are reported together.
pub struct Corpus {
    pub directory: &'static str,
    pub files: Vec<File>,
}

impl Corpus {
    /// Sessions of six web frameworks.
    pub fn frameworks() -> Self {
        Self::load("corpus")
    }

    /// Sessions made of Rust crates' own types, which show whether the gains carry over.
    pub fn rust() -> Self {
        Self::load("corpus/rust")
    }

    fn load(directory: &'static str) -> Self {
        let entries = fs::read_dir(repository().join(directory)).expect("a corpus directory");
        let mut files: Vec<File> = entries
            .map(|entry| entry.expect("a directory entry").path())
            .filter(|path| path.extension().is_some_and(|extension| extension == "jsonl"))
            .map(|path| File::load(&path))
            .collect();
        files.sort_by(|left, right| left.name.cmp(&right.name));
        Self { directory, files }
    }
}

impl File {
    fn load(path: &Path) -> Self {
        #[derive(Deserialize)]
        struct Line {
            attributes: Session,
        }

        let text = fs::read_to_string(path).expect("a corpus file");
        let mut training: Vec<Session> = serde_json::Deserializer::from_str(&text)
            .into_iter::<Line>()
            .map(|line| line.expect("a session").attributes)
            .collect();
        let measured = training.split_off(training.len() / 2);
        let name = path.file_stem().expect("a file name").to_string_lossy().into_owned();
        Self { name, training, measured }
    }
}

/// The root of the checkout.
pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}
