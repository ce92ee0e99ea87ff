//! The Lua scripts. Each touches one key.

use crate::config::Config;
use crate::flat::TOMBSTONE;
use crate::flow::LARGE;

pub(super) struct Script {
    pub(super) source: String,
    pub(super) hash: String,
}

/// The usual settings are written into the scripts, so that no request has to carry them.
pub(super) struct Scripts {
    pub(super) load: Script,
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
        let (idle, idle_bytes) = usual_timeout(config).unwrap_or((u128::MAX, String::new()));
        let load = format!(
            "local LARGE, TOUCH_INTERVAL = {LARGE}, {touch_interval}\n\
             local USUAL_IDLE, USUAL_IDLE_BYTES = {idle}, '{idle_bytes}'"
        );
        let patch = format!("local MAX_BYTES = {max_bytes}");
        let tombstone = format!("local TOMBSTONE = '{}'", lua_escapes(&TOMBSTONE));
        Self {
            load: Script::new(&[EVEN_WHEN_FULL, &load, include_str!("lua/load.lua")]),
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

/// The default idle timeout in milliseconds, and its bytes in a creation record as Lua escapes.
fn usual_timeout(config: &Config) -> Option<(u128, String)> {
    const FLAGS_AND_TIME: usize = 6;
    let creation = config.new_creation().ok()?.with_lifetime(None).ok()?;
    let bytes = creation.to_bytes();
    Some((creation.idle_timeout()?.as_millis(), lua_escapes(&bytes[FLAGS_AND_TIME..])))
}

fn lua_escapes(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("\\{byte}")).collect()
}

pub(super) fn sha1_hex(bytes: &[u8]) -> String {
    sha1_smol::Sha1::from(bytes).digest().to_string()
}
