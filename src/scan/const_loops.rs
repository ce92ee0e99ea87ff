//! Loops for tables that are built while compiling, where `for` is not allowed.

/// Runs `$body` for each `$index` in a range.
macro_rules! const_for {
    ($range:expr, |$index:ident| $body:expr) => {{
        let std::ops::Range { start: mut next, end } = $range;
        while next < end {
            let $index = next;
            next += 1;
            $body;
        }
    }};
}

/// An array of `$entry` for each of the 256 values of `$byte`.
macro_rules! byte_table {
    (|$byte:ident| $entry:expr) => {{
        let mut $byte: u8 = 0;
        let mut table = [$entry; 256];
        while $byte < u8::MAX {
            $byte += 1;
            table[$byte as usize] = $entry;
        }
        table
    }};
}
