//! Lookup tables that are built while compiling.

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
