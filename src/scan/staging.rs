//! Builds text as bytes, where a `String` would check each character as it is added.

const BLOCK: usize = 16;

/// Bytes on their way to a `String`. The caller keeps their number, so that it can stay in a
/// register, and moves them on before they pass [`Self::LEN`].
#[repr(align(16))]
pub(crate) struct Staging([u8; Self::LEN + 2 * BLOCK]);

impl Default for Staging {
    fn default() -> Self {
        Self([0; _])
    }
}

impl Staging {
    pub(crate) const LEN: usize = 256;

    /// Stores `block` after the `staged` bytes, and counts `len` more.
    #[inline(always)]
    pub(crate) fn put<const N: usize>(&mut self, staged: &mut usize, block: &[u8; N], len: usize) {
        self.0[*staged % Self::LEN..][..N].copy_from_slice(block);
        *staged += len;
    }

    /// Appends the `staged` bytes, which are UTF-8, to `out`.
    #[inline(always)]
    pub(crate) fn move_to(&mut self, staged: &mut usize, out: &mut String) {
        if *staged > 0 {
            self.append(std::mem::take(staged), out);
        }
    }

    #[inline(never)]
    fn append(&mut self, len: usize, out: &mut String) {
        // Whole aligned blocks of ASCII are checked many bytes at a time.
        self.0[len..len + BLOCK].fill(0);
        let blocks = str::from_utf8(&self.0[..len.next_multiple_of(BLOCK)]);
        out.push_str(&blocks.expect("only whole characters are staged")[..len]);
    }
}
