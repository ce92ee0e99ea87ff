//! The choice of kernel, made at run time, and the checks that all kernels share.

use std::mem::MaybeUninit;

use fearless_simd::Level;

use super::{Alphabet, portable};

/// The instruction set that packs ids and strings on this processor: `"AVX-512"`, `"AVX2"`,
/// `"NEON"` or `"portable"`. All of them write the same bytes.
///
/// ```
/// println!("packing with {}", sesspack::simd_path());
/// ```
pub fn simd_path() -> &'static str {
    Kernel::best().name()
}

/// One way to pack. A variant's token proves that the processor has its instructions.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kernel {
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
    Neon(fearless_simd::Neon),
    Portable,
}

/// Calls the copy of a function that was compiled for the alphabet's width.
macro_rules! at_width {
    ($alphabet:ident, $($path:ident)::+ $(<$simd:tt>)? ($($argument:expr),*)) => {
        match $alphabet.bits() {
            4 => $($path)::+::<$($simd,)? 4>($($argument),*),
            5 => $($path)::+::<$($simd,)? 5>($($argument),*),
            6 => $($path)::+::<$($simd,)? 6>($($argument),*),
            _ => $($path)::+::<$($simd,)? 7>($($argument),*),
        }
    };
}

/// Defines a function that runs its namesake in a kernel's module. Each arm is one call, since a
/// kernel is done so soon that one more jump would show.
macro_rules! dispatch {
    ($function:ident, $out:ty) => {
        #[inline(always)]
        fn $function(kernel: Kernel, alphabet: &Alphabet, input: &[u8], out: $out) -> bool {
            #[cfg(target_arch = "x86_64")]
            fearless_simd::kernel!(
                #[inline(always)]
                fn on_avx2(simd: Avx2, alphabet: &Alphabet, input: &[u8], out: $out) -> bool {
                    at_width!(alphabet, super::lanes::$function<_>(simd, alphabet, input, out))
                }
            );

            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            #[inline(never)]
            fn on_neon(simd: fearless_simd::Neon, alphabet: &Alphabet, input: &[u8], out: $out) -> bool {
                at_width!(alphabet, super::lanes::$function<_>(simd, alphabet, input, out))
            }

            #[cold]
            #[inline(never)]
            fn portably(alphabet: &Alphabet, input: &[u8], out: $out) -> bool {
                at_width!(alphabet, portable::$function(alphabet, input, out))
            }

            match kernel {
                #[cfg(target_arch = "x86_64")]
                Kernel::Avx512(simd) => super::avx512::$function(simd, alphabet, input, out),
                #[cfg(target_arch = "x86_64")]
                Kernel::Avx2(simd) => on_avx2(simd, alphabet, input, out),
                #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
                Kernel::Neon(simd) => on_neon(simd, alphabet, input, out),
                Kernel::Portable => portably(alphabet, input, out),
            }
        }
    };
}

dispatch!(pack, &mut [u8]);
dispatch!(unpack, &mut [MaybeUninit<u8>]);

impl Kernel {
    /// The kernels that this processor can run, fastest first.
    #[inline(always)]
    pub(crate) fn available() -> impl Iterator<Item = Self> {
        let _level = Level::new();
        [
            #[cfg(target_arch = "x86_64")]
            _level.as_avx512().map(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            _level.as_avx2().map(Self::Avx2),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            _level.as_neon().map(Self::Neon),
            Some(Self::Portable),
        ]
        .into_iter()
        .flatten()
    }

    #[inline(always)]
    pub(crate) fn best() -> Self {
        Self::available().next().unwrap_or(Self::Portable)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "AVX-512",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "AVX2",
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Self::Neon(_) => "NEON",
            Self::Portable => "portable",
        }
    }

    /// See [`Alphabet::pack_exact`].
    #[inline(always)]
    pub(crate) fn pack(
        self,
        alphabet: &Alphabet,
        text: &[u8],
        out: &mut [u8],
    ) -> Result<(), usize> {
        if alphabet.drops_only_zeros(text, out.len()) && pack(self, alphabet, text, out) {
            Ok(())
        } else {
            Err(alphabet.leading_members(text).min(text.len() - 1))
        }
    }

    /// See [`Alphabet::unpack`].
    #[inline(always)]
    pub(crate) fn unpack<'o>(
        self,
        alphabet: &Alphabet,
        packed: &[u8],
        out: &'o mut [u8],
    ) -> Option<&'o str> {
        // SAFETY: the layouts are the same, and the kernels write only initialised bytes.
        let out = unsafe { &mut *(out as *mut [u8] as *mut [MaybeUninit<u8>]) };
        if !(alphabet.holds(packed, out.len()) && unpack(self, alphabet, packed, out)) {
            return None;
        }
        // SAFETY: a kernel that succeeds has set all of `out` to ASCII.
        Some(unsafe { str::from_utf8_unchecked(out.assume_init_ref()) })
    }

    /// See [`Alphabet::unpack_onto`].
    #[inline(always)]
    pub(crate) fn unpack_onto(
        self,
        alphabet: &Alphabet,
        packed: &[u8],
        chars: usize,
        out: &mut String,
    ) -> bool {
        if !alphabet.holds(packed, chars) {
            return false;
        }
        out.reserve(chars);
        // SAFETY: the bytes in use are not touched, and the length changes only below.
        let bytes = unsafe { out.as_mut_vec() };
        let spare = &mut bytes.spare_capacity_mut()[..chars];
        let sound = unpack(self, alphabet, packed, spare);
        if sound {
            // SAFETY: a kernel that succeeds has set all of `spare` to ASCII.
            unsafe { bytes.set_len(bytes.len() + chars) };
        }
        sound
    }
}
