//! Exactly the cookie values parse, and each comes back as typed, as an id and through a format.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sesspack::{IdFormat, SessionId};

fuzz_target!(|input: &[u8]| {
    let text = &*String::from_utf8_lossy(input);
    let allowed = |c: char| c.is_ascii_graphic() && !"\";\\".contains(c);
    let parsed = text.parse::<SessionId>();
    assert_eq!(parsed.is_ok(), (1..=512).contains(&text.len()) && text.chars().all(allowed));

    if let Ok(id) = parsed {
        assert_eq!(id.to_string(), text);
        assert_eq!(SessionId::from_bytes(id.as_bytes()).unwrap(), id);
        let key = id.without_route();
        assert_eq!(key.to_string().parse::<SessionId>().unwrap(), key);
        assert_eq!(id.route().map_or(key.to_string(), |route| format!("{key}.{route}")), text);
    }

    for format in &[IdFormat::UNDERTOW, IdFormat::UUID, IdFormat::TOWER_SESSIONS, IdFormat::GORILLA]
    {
        let mut packed = [0; 32];
        if let Ok(len) = format.pack(text, &mut packed) {
            assert_eq!(format.unpack(&packed[..len], &mut [0; 52]).unwrap(), text);
        }
    }
});
