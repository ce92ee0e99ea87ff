//! Bytes that read as an id are that id's one encoding, and ids sort by their bytes.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sesspack::{IdFormat, SessionId};

fuzz_target!(|bytes: &[u8]| {
    if let Ok(id) = SessionId::from_bytes(bytes) {
        assert_eq!(id.to_string().parse::<SessionId>().unwrap().as_bytes(), bytes);
        assert!(SessionId::from_bytes(&bytes[..bytes.len() - 1]).is_err());
        let mirror: SessionId = id.to_string().chars().rev().collect::<String>().parse().unwrap();
        assert_eq!(id.cmp(&mirror), bytes.cmp(mirror.as_bytes()));
    }

    for format in &[IdFormat::DJANGO, IdFormat::UUID, IdFormat::PHP_5_BIT, IdFormat::FLASK_SESSION]
    {
        if let Ok(text) = format.unpack(bytes, &mut [0; 43]) {
            let mut packed = [0; 32];
            let len = format.pack(text, &mut packed).unwrap();
            assert_eq!(&packed[..len], bytes);
        }
    }
});
