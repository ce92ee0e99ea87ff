//! The scripts. Each touches one key, and knows nothing of what a record holds.

use std::sync::LazyLock;

pub(super) struct Script {
    pub(super) source: &'static str,
    /// The SHA-1 by which Redis knows it, in hex.
    pub(super) hash: String,
}

macro_rules! script {
    ($name:ident = $($file:literal),+) => {
        pub(super) static $name: LazyLock<Script> = LazyLock::new(|| {
            let source = concat!($(include_str!($file)),+);
            Script { source, hash: sha1_smol::Sha1::from(source).digest().to_string() }
        });
    };
}

script!(REPLACE = "lua/guard.lua", "lua/replace.lua");
script!(SPLICE = "lua/guard.lua", "lua/splice.lua");
script!(EXTEND = "lua/extend.lua");
script!(DELETE = "lua/delete.lua");
