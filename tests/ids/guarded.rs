//! Buffers beside pages that fault, so that any stray access ends the test.

#![allow(unsafe_code, reason = "pages are mapped by hand")]

use region::{Allocation, Protection, page};

const FILL: u8 = 0xa5;
/// How far from a buffer a stray write is looked for: two of the widest vectors.
const MARGIN: usize = 128;

/// Where a buffer lies: this many bytes after the first guard, or before the second.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Start(usize),
    End(usize),
}

/// One usable page between two guards.
pub struct Guarded(Allocation);

impl Guarded {
    pub fn new() -> Self {
        let pages = region::alloc(3 * page::size(), Protection::NONE).unwrap();
        let middle = pages.as_ptr::<u8>().wrapping_add(page::size());
        // SAFETY: the page lies in a new mapping that nothing else uses.
        unsafe { region::protect(middle, page::size(), Protection::READ_WRITE) }.unwrap();
        Self(pages)
    }

    /// Lends a buffer of `len` bytes, and then checks that nothing near it was written.
    pub fn lend<R>(&mut self, place: Place, len: usize, work: impl FnOnce(&mut [u8]) -> R) -> R {
        let middle = self.0.as_mut_ptr::<u8>().wrapping_add(page::size());
        // SAFETY: the page is mapped for writing, and `self` is borrowed for as long as the slice.
        let page = unsafe { std::slice::from_raw_parts_mut(middle, page::size()) };
        let start = match place {
            Place::Start(gap) => gap,
            Place::End(gap) => page.len() - gap - len,
        };
        let near = start.saturating_sub(MARGIN)..page.len().min(start + len + MARGIN);
        page[near.clone()].fill(FILL);
        let result = work(&mut page[start..start + len]);
        for margin in [&page[near.start..start], &page[start + len..near.end]] {
            assert_eq!(margin, &[FILL; MARGIN][..margin.len()], "a write left its buffer");
        }
        result
    }

    pub fn lend_copy<R>(&mut self, place: Place, bytes: &[u8], work: impl FnOnce(&[u8]) -> R) -> R {
        self.lend(place, bytes.len(), |buffer| {
            buffer.copy_from_slice(bytes);
            work(buffer)
        })
    }
}
