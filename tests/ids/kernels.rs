//! One suite for every kernel that this processor can run, against the reference.

use proptest::prelude::*;

use crate::guarded::{Guarded, Place};
use crate::pack::{Alphabet, Kernel};
use crate::{reference, seeded};

/// Over two of the widest blocks, and then every remainder of the narrowest.
const LONGEST: usize = 2 * 64 + 17;

/// A full and a partial alphabet of each width, twice: scattered all over ASCII, and as two runs
/// that part in the middle of a row, which AVX2 and NEON pack by themselves.
fn alphabets() -> impl Iterator<Item = (Vec<u8>, Alphabet)> {
    [10, 16, 17, 32, 36, 64, 91, 128].into_iter().flat_map(|size: u8| {
        let scattered = (0..size).map(|code| code.wrapping_mul(37).wrapping_add(size) % 128);
        let runs = (0..size).map(|code| (code + 5) % size + (128 - size) / 2);
        [scattered.collect(), runs.collect()].map(|symbols: Vec<u8>| {
            let alphabet = Alphabet::new(&symbols);
            (symbols, alphabet)
        })
    })
}

fn sample(symbols: &[u8], len: usize) -> Vec<u8> {
    (0..len).map(|at| symbols[(at * at / 3 + at * 7 + len) % symbols.len()]).collect()
}

fn pack(kernel: Kernel, alphabet: &Alphabet, text: &[u8]) -> Result<Vec<u8>, usize> {
    let mut out = vec![0xff; alphabet.packed_len(text.len())];
    kernel.pack(alphabet, text, &mut out).map(|()| out)
}

/// Unpacks both ways, which must agree.
fn unpack(kernel: Kernel, alphabet: &Alphabet, packed: &[u8], chars: usize) -> Option<String> {
    let text = kernel.unpack(alphabet, packed, &mut vec![0xff; chars]).map(str::to_owned);
    let mut appended = String::from("é");
    assert_eq!(kernel.unpack_onto(alphabet, packed, chars, &mut appended), text.is_some());
    assert_eq!(appended.strip_prefix('é'), Some(text.as_deref().unwrap_or("")));
    text
}

#[test]
fn the_suite_covers_the_kernels_of_this_processor() {
    let names: Vec<&str> = Kernel::available().map(Kernel::name).collect();
    println!("kernels: {names:?}");
    assert_eq!(names.first(), Some(&sesspack::simd_path()));
    assert_eq!(names.last(), Some(&"portable"));
    assert_eq!(names.contains(&"NEON"), cfg!(target_arch = "aarch64"));
    #[cfg(target_arch = "x86_64")]
    {
        assert_eq!(names.contains(&"AVX2"), is_x86_feature_detected!("avx2"));
        assert_eq!(names.contains(&"AVX-512"), is_x86_feature_detected!("avx512vbmi2"));
    }
}

#[test]
fn every_length_at_every_alignment_stays_inside_its_buffers() {
    let (mut input, mut output) = (Guarded::new(), Guarded::new());
    let places = || (0..64).map(Place::End).chain([Place::Start(0)]);
    for (symbols, alphabet) in alphabets().filter(|(symbols, _)| symbols.len().is_power_of_two()) {
        for len in 0..=LONGEST {
            let text = sample(&symbols, len);
            let packed = reference::pack(&symbols, &text).unwrap();
            for (kernel, place) in Kernel::available().flat_map(|k| places().map(move |p| (k, p))) {
                let case = (kernel, alphabet.bits(), len, place);
                input.lend_copy(place, &text, |text| {
                    output.lend(place, packed.len(), |out| {
                        assert_eq!(kernel.pack(&alphabet, text, out), Ok(()), "{case:?}");
                        assert_eq!(out, packed, "{case:?}");
                    })
                });
                input.lend_copy(place, &packed, |packed| {
                    output.lend(place, len, |out| {
                        let unpacked = kernel.unpack(&alphabet, packed, out).map(str::as_bytes);
                        assert_eq!(unpacked, Some(&text[..]), "{case:?}");
                    })
                });
            }
        }
    }
}

#[test]
fn a_missing_last_byte_reads_as_zero_and_is_never_touched() {
    let mut page = Guarded::new();
    for (symbols, alphabet) in alphabets() {
        for len in 1..=LONGEST {
            let packed = reference::pack(&symbols, &sample(&symbols, len)).unwrap();
            let short = &packed[..packed.len() - 1];
            let text = reference::unpack(&symbols, short, len).unwrap();
            let only_the_last_reaches = (len - 1) * alphabet.bits() <= short.len() * 8;
            for kernel in Kernel::available() {
                let unpacked = page
                    .lend_copy(Place::End(0), short, |short| unpack(kernel, &alphabet, short, len));
                assert_eq!(unpacked.as_ref(), Some(&text), "{kernel:?} {len}");
                if !only_the_last_reaches {
                    continue;
                }
                page.lend(Place::End(0), short.len(), |out| {
                    let mut text = text.clone().into_bytes();
                    assert_eq!(kernel.pack(&alphabet, &text, out), Ok(()));
                    assert_eq!(out, short);
                    for misfit in [symbols[1], 0xff] {
                        text[len - 1] = misfit;
                        assert_eq!(kernel.pack(&alphabet, &text, out), Err(len - 1));
                    }
                });
            }
        }
    }
}

#[test]
fn every_foreign_byte_is_found_wherever_it_stands() {
    for (symbols, alphabet) in alphabets() {
        let foreign: Vec<u8> = (0..=255).filter(|byte| !symbols.contains(byte)).collect();
        let mut foreign = foreign.iter().cycle();
        for len in (1..=41).chain([63, 64, 65, LONGEST]) {
            for position in 0..len {
                let mut text = sample(&symbols, len);
                text[position] = *foreign.next().unwrap();
                for kernel in Kernel::available() {
                    assert_eq!(pack(kernel, &alphabet, &text), Err(position), "{kernel:?} {len}");
                }
            }
        }
    }
}

#[test]
fn every_flipped_bit_reads_as_the_reference_says() {
    for (symbols, alphabet) in alphabets() {
        for len in [1, 2, 3, 7, 16, 21, 43, 70] {
            let mut packed = reference::pack(&symbols, &sample(&symbols, len)).unwrap();
            for bit in 0..packed.len() * 8 {
                packed[bit / 8] ^= 1 << (bit % 8);
                let expected = reference::unpack(&symbols, &packed, len);
                for kernel in Kernel::available() {
                    assert_eq!(unpack(kernel, &alphabet, &packed, len), expected, "{kernel:?}");
                }
                packed[bit / 8] ^= 1 << (bit % 8);
            }
        }
    }
}

#[test]
fn packed_bytes_of_a_wrong_length_are_refused() {
    let alphabet = &crate::pack::BASE64_URL;
    for kernel in Kernel::available() {
        for (bytes, chars) in [(0, 2), (1, 0), (28, 40), (31, 40)] {
            assert_eq!(unpack(kernel, alphabet, &vec![0; bytes], chars), None);
        }
        assert!(!kernel.unpack_onto(alphabet, &[], usize::MAX, &mut String::new()));
    }
}

#[test]
fn every_byte_is_coded_or_refused_as_the_reference_says() {
    for (symbols, alphabet) in alphabets() {
        for byte in 0..=255 {
            let mut text = sample(&symbols, 43);
            text[usize::from(byte) % 43] = byte;
            let expected = reference::pack(&symbols, &text);
            for kernel in Kernel::available() {
                assert_eq!(pack(kernel, &alphabet, &text), expected, "{kernel:?} {byte}");
            }
        }
    }
}

/// The symbols of an alphabet: single characters, or runs of them, in any order.
fn symbols() -> impl Strategy<Value = Vec<u8>> {
    let ascii: Vec<u8> = (0..128).collect();
    let runs = (1..30usize).prop_flat_map(move |len| {
        Just(ascii.chunks(len).map(<[u8]>::to_vec).collect::<Vec<_>>()).prop_shuffle()
    });
    (runs, 1..=128usize).prop_map(|(runs, size)| runs.concat()[..size].to_vec())
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 600, ..seeded() })]

    #[test]
    fn any_alphabet_agrees_with_the_reference(
        symbols in symbols(),
        picks in prop::collection::vec(any::<u8>(), 0..300),
    ) {
        let size = symbols.len();
        let alphabet = Alphabet::new(&symbols);
        prop_assert_eq!(alphabet.symbols(), &symbols);
        let text: Vec<u8> = picks.iter().map(|&pick| symbols[usize::from(pick) % size]).collect();
        let packed = reference::pack(&symbols, &text).unwrap();
        for kernel in Kernel::available() {
            prop_assert_eq!(&pack(kernel, &alphabet, &text).unwrap(), &packed);
            prop_assert_eq!(&unpack(kernel, &alphabet, &packed, text.len()).unwrap().into_bytes(), &text);
        }
    }
}
