//! A map that opens is the one encoding of its entries, and an edit leaves the others' bytes alone.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sesspack::{Attributes, Codec, Limits, Patch, Value};

fuzz_target!(|bytes: &[u8]| {
    let codec = Codec::new().with_limits(Limits { decoded_bytes: 1 << 16, ..Limits::default() });
    if let Ok(session) = codec.session_from_bytes(bytes.to_vec()) {
        assert_eq!(session.to_bytes(), bytes);
    }
    let Ok(map) = codec.attributes_from_bytes(bytes.to_vec()) else { return };
    let original = entries(&map);
    let rebuilt = codec.attributes_from_entries(map.dictionary_id(), original.clone()).unwrap();
    assert_eq!(rebuilt.to_bytes(), bytes);
    assert!(rebuilt == map);
    assert!(Attributes::from_bytes(bytes[..bytes.len() - 1].to_vec()).is_err());
    assert!(Attributes::from_bytes([bytes, &[0]].concat()).is_err());
    for (name, value) in &original {
        assert_eq!(map.get_bytes(name), Some(&value[..]));
    }

    if map.iter().all(|entry| entry.value::<Value>().is_ok()) {
        let covered = map.inspect().unwrap().iter().fold(0, |end, part| {
            assert_eq!(part.range.start, end);
            part.range.end
        });
        assert_eq!(covered, bytes.len());
    }

    let Some((name, _)) = original.get(original.len() / 2) else { return };
    let mut edited = map.clone();
    edited.require_unchanged(name);
    assert!(edited.remove(name));
    let mut expected = original.clone();
    expected.remove(original.len() / 2);
    assert_eq!(entries(&Attributes::from_bytes(edited.to_bytes()).unwrap()), expected);
    let patch = Patch::from_bytes(edited.patch().to_bytes()).unwrap();
    assert_eq!(patch.apply(map.to_bytes()).unwrap(), edited.to_bytes());
});

fn entries(map: &Attributes) -> Vec<(String, Vec<u8>)> {
    map.iter().map(|entry| (entry.name().into_owned(), entry.bytes().to_vec())).collect()
}
