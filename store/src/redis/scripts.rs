//! The Lua scripts. Each touches one key, unless a plain server is asked for several loads.

use std::sync::Arc;

use crate::config::Config;
use crate::flat::TOMBSTONE;
use crate::flow::LARGE;

pub(super) struct Script {
    pub(super) source: String,
    pub(super) hash: String,
}

/// The usual settings are written into the scripts, so that no request has to carry them.
pub(super) struct Scripts {
    pub(super) load: Arc<Script>,
    pub(super) patch: Script,
    pub(super) delete: Script,
    pub(super) touch_interval: u128,
    pub(super) max_bytes: usize,
}

impl Scripts {
    pub(super) fn new(config: &Config) -> Self {
        // With a `#!` line a replica refuses a script outright, so no load sees a stale session.
        const STRICT: &str = "#!lua";
        const EVEN_WHEN_FULL: &str = "#!lua flags=allow-oom";

        let touch_interval = config.touch_interval.as_millis();
        let max_bytes = config.codec.limits().encoded_bytes;
        let load = format!("local LARGE, TOUCH_INTERVAL = {LARGE}, {touch_interval}");
        let patch = format!("local MAX_BYTES = {max_bytes}");
        let tombstone = format!("local TOMBSTONE = '{}'", lua_escapes(&TOMBSTONE));
        Self {
            load: Script::new(&[EVEN_WHEN_FULL, &load, include_str!("lua/load.lua")]).into(),
            patch: Script::new(&[STRICT, &tombstone, &patch, include_str!("lua/patch.lua")]),
            delete: Script::new(&[EVEN_WHEN_FULL, &tombstone, include_str!("lua/delete.lua")]),
            touch_interval,
            max_bytes,
        }
    }
}

impl Script {
    fn new(parts: &[&str]) -> Self {
        let source =
            parts.join("\n").replace("-- include record.lua", include_str!("lua/record.lua"));
        Self { hash: sha1_hex(source.as_bytes()), source }
    }
}

fn lua_escapes(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("\\{byte}")).collect()
}

pub(super) fn sha1_hex(bytes: &[u8]) -> String {
    sha1_smol::Sha1::from(bytes).digest().to_string()
}
