//! The corpus's sessions, and dictionaries trained on sessions.

use sesspack::{Attributes, Codec, Trainer, Training};

pub type Session = serde_json::Map<String, serde_json::Value>;

pub const CORPUS: [&str; 6] = ["django", "express", "flask-oidc", "laravel", "shop", "symfony"];

/// The attributes of every session in one corpus file.
pub fn sessions(file: &str) -> Vec<Session> {
    let path = format!("{}/corpus/{file}.jsonl", env!("CARGO_MANIFEST_DIR"));
    let attributes = |line: &str| {
        let mut session: serde_json::Value = serde_json::from_str(line).unwrap();
        serde_json::from_value(session["attributes"].take()).unwrap()
    };
    std::fs::read_to_string(path).unwrap().lines().map(attributes).collect()
}

pub fn attributes(codec: &Codec, session: &Session) -> Attributes {
    let mut attributes = codec.attributes();
    session.iter().for_each(|(name, value)| attributes.insert(name, value).unwrap());
    attributes
}

pub fn trainer(samples: &[Session]) -> Trainer {
    let mut trainer = Trainer::new();
    samples.iter().for_each(|sample| trainer.add(&attributes(&Codec::new(), sample)).unwrap());
    trainer
}

pub fn train(samples: &[Session], max_bytes: usize) -> Training {
    trainer(samples).with_max_bytes(max_bytes).finish(|_, _| {}).unwrap()
}
