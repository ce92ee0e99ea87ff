//! What every build has of the operators' subcommands.

use crate::run::{output, succeeds};

#[test]
fn each_key_is_new_and_has_64_hex_digits() {
    let (one, other) = (succeeds(&["key"], ""), succeeds(&["key"], ""));
    assert_ne!(one, other);
    assert!(const_hex::decode_to_array::<_, 32>(one.trim_end()).is_ok());
}

#[test]
fn the_help_lists_them_with_examples() {
    let help = succeeds(&["--help"], "");
    for name in ["key", "show", "stats", "revoke", "export", "copy", "upgrade"] {
        assert!(help.contains(&format!("\n  {name} ")), "{name}");
        assert!(succeeds(&[name, "--help"], "").contains("Example"), "{name}");
    }
}

#[test]
#[cfg(not(feature = "store"))]
fn without_the_feature_they_say_how_to_get_it() {
    let message = crate::run::fails(&["stats", "--store", "redis://127.0.0.1"], "");
    assert!(message.contains("cargo install --locked --path cli --features store"), "{message}");
}

#[test]
fn a_misplaced_secret_is_not_quoted() {
    let url = "redis://:hunter2@127.0.0.1";
    for args in [&["stats", url][..], &[url], &["show", "abc", url]] {
        let refused = output(args, "");
        assert_eq!(refused.status.code(), Some(2));
        assert!(!String::from_utf8_lossy(&refused.stderr).contains("hunter2"), "{args:?}");
    }
    let mistyped = output(&["stats", "--stor"], "");
    assert!(String::from_utf8_lossy(&mistyped.stderr).contains("'--stor'"));
}
