//! Text in listings that people read and search.

/// As `{:?}`, but it keeps the combining marks that scripts such as Devanagari and Thai need.
pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", text.escape_debug()).replace("\\'", "'")
}
