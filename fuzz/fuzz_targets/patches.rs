//! Patches, whether read from bytes or made by edits, do to a map what they do to a `BTreeMap`.

#![no_main]

use std::collections::BTreeMap;

use libfuzzer_sys::fuzz_target;
use sesspack::{Attributes, Category, Codec, Limits, Patch, Requirement};

type Model = BTreeMap<String, Vec<u8>>;

/// Low enough for the edits to meet.
const MAX_BYTES: usize = 600;

fuzz_target!(|bytes: &[u8]| {
    let codec = Codec::new().with_limits(Limits { encoded_bytes: MAX_BYTES, ..Limits::default() });
    let (mut store, mut stored) = (codec.attributes(), Model::new());
    let (mut request, mut wanted) = (codec.attributes(), Model::new());
    let mut loaded = Model::new();

    // Each step is an operation, a name and a value.
    for &[operation, name, value] in bytes.as_chunks().0 {
        let name = name_of(name);
        match operation % 16 {
            0..=7 => {
                let text = "x".repeat(usize::from(value / 240) * 150) + &(value % 4).to_string();
                match request.insert(&name, &text) {
                    Ok(()) => _ = wanted.insert(name, sesspack::to_vec(&text).unwrap()),
                    Err(error) => assert_eq!(error.category(), Category::Limit),
                }
            }
            8..=10 => assert_eq!(request.remove(&name), wanted.remove(&name).is_some()),
            11 => request.require_unchanged(&name),
            12 => {
                request.clear();
                wanted.clear();
            }
            13 => {
                request = codec.attributes_from_bytes(store.to_bytes()).unwrap();
                (wanted, loaded) = (stored.clone(), stored.clone());
            }
            14 => {
                request.mark_saved();
                loaded = wanted.clone();
            }
            _ => {
                let patch = Patch::from_bytes(request.patch().to_bytes()).unwrap();
                assert_eq!(patched(&loaded, &patch).as_ref(), Some(&wanted));
                apply(&mut store, &mut stored, &patch);
            }
        }
    }
    assert_holds(&request, &wanted);
    if let Ok(patch) = Patch::from_bytes(bytes.to_vec()) {
        apply(&mut store, &mut stored, &patch);
    }
});

/// 64 names, of every form.
fn name_of(byte: u8) -> String {
    const WORDS: [&str; 4] = ["id", "user", "email", "access_token"];
    match byte % 64 {
        word @ 0..4 => WORDS[usize::from(word)].to_owned(),
        len @ 4..12 => "q".repeat(usize::from(len - 4) * 11),
        number @ 12..48 => format!("k{number}"),
        number => format!("é{number}"),
    }
}

/// The patch's result, or `None` for a conflict.
fn patched(model: &Model, patch: &Patch) -> Option<Model> {
    let mut result = model.clone();
    for change in patch.changes() {
        let before = match change.value() {
            Some(value) => result.insert(change.name().into_owned(), value.to_vec()),
            None => result.remove(&*change.name()),
        };
        match change.requires() {
            Requirement::Absent if before.is_some() => return None,
            Requirement::Bytes(bytes) if before.as_deref() != Some(bytes) => return None,
            _ => {}
        }
    }
    Some(result)
}

fn apply(store: &mut Attributes, model: &mut Model, patch: &Patch) {
    let outcome = store.apply(patch).map_err(|error| error.category());
    match patched(model, patch) {
        None => assert_eq!(outcome, Err(Category::Conflict)),
        Some(result) => {
            let whole = Codec::new().attributes_from_entries(store.dictionary_id(), &result);
            if whole.unwrap().encoded_len() > MAX_BYTES {
                assert_eq!(outcome, Err(Category::Limit));
            } else {
                assert_eq!(outcome, Ok(()));
                *model = result;
            }
        }
    }
    assert_holds(store, model);
}

fn assert_holds(attributes: &Attributes, model: &Model) {
    let bytes = attributes.to_bytes();
    assert!(bytes.len() == attributes.encoded_len() && bytes.len() <= MAX_BYTES);
    for map in [attributes, &Attributes::from_bytes(bytes).unwrap()] {
        assert_eq!(map.len(), model.len());
        assert!(model.iter().all(|(name, value)| map.get_bytes(name) == Some(value)));
    }
}
