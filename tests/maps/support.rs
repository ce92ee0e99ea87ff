//! What several of these modules need.

use sesspack::{Attributes, Dictionary, Trainer};

/// Bytes from hex, in which spaces are ignored.
pub fn hex(text: &str) -> Vec<u8> {
    let digits = text.replace(' ', "");
    (0..digits.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap())
        .collect()
}

/// A map that counts as loaded from a store.
pub fn loaded(entries: &[(&str, &str)]) -> Attributes {
    let mut attributes = Attributes::new();
    for (name, value) in entries {
        attributes.insert(name, value).unwrap();
    }
    Attributes::from_bytes(attributes.to_bytes()).unwrap()
}

pub fn names(attributes: &Attributes) -> Vec<String> {
    attributes.iter().map(|entry| entry.name().into_owned()).collect()
}

/// A dictionary from sessions that all hold `value` under `name`.
pub fn trained(name: &str, value: &str) -> Dictionary {
    let mut trainer = Trainer::new();
    for visits in 0..40 {
        trainer.add(&loaded(&[(name, value), ("visits", &visits.to_string())])).unwrap();
    }
    trainer.finish(|_, _| {}).unwrap().dictionary
}
