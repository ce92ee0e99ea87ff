//! Comparing values costs no more than holding them.

use sesspack::Value;

/// Maps whose keys are such maps, `depth` deep, which differ only in their innermost keys.
fn keyed_by_maps(depth: u32, last: u128, reversed: bool) -> Value {
    if depth == 0 {
        return Value::Unsigned(last);
    }
    let mut entries =
        [0, last + 1].map(|last| (keyed_by_maps(depth - 1, last, reversed), Value::Null)).to_vec();
    if reversed {
        entries.reverse();
    }
    Value::Map(entries)
}

#[test]
fn maps_that_are_keys_are_sorted_once() {
    let (ours, theirs) = (keyed_by_maps(12, 0, false), keyed_by_maps(12, 0, true));
    let allocations = allocation_counter::measure(|| assert_eq!(ours, theirs)).count_total;
    assert!(allocations <= 4 << 12, "{allocations}");
    assert_ne!(ours, keyed_by_maps(12, 1, true));
}
