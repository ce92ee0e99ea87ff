//! sesspack and its main rivals, set up as the benchmarks compare them.

use bytes::Bytes;
use serde::Serialize;
use sesspack::{Attributes, Codec, Trainer};
use zstd::bulk::{Compressor, Decompressor};

use super::corpus::{File, Session};

/// zstd's default.
pub const USUAL_LEVEL: i32 = 3;
const ZSTD_DICTIONARY_SIZES: [usize; 2] = [4 << 10, 16 << 10];
/// More than any session in the corpus.
const ZSTD_BUFFER_BYTES: usize = 1 << 16;

fn attributes(codec: &Codec, session: &Session) -> Attributes {
    let mut attributes = codec.attributes();
    for (name, value) in session {
        attributes.insert(name, value).expect("an attribute within the limits");
    }
    attributes
}

/// Encodes every attribute of a session.
pub fn pack(codec: &Codec, session: &Session) -> Bytes {
    attributes(codec, session).to_bytes()
}

/// Decodes every attribute of a session.
pub fn unpack(codec: &Codec, bytes: Bytes) -> Session {
    let attributes = codec.attributes_from_bytes(bytes).expect("a map");
    let entries = attributes.iter();
    entries.map(|entry| (entry.name().into_owned(), entry.value().expect("a value"))).collect()
}

/// Encodes the measured sessions, and checks that each reads back.
pub fn pack_checked(codec: &Codec, file: &File) -> Vec<Bytes> {
    let checked = |session: &Session| {
        let bytes = pack(codec, session);
        assert!(unpack(codec, bytes.clone()) == *session, "a session of {} changed", file.name);
        bytes
    };
    file.measured.iter().map(checked).collect()
}

/// A codec with a dictionary of the default size, trained on the file's first half.
pub fn trained_codec(file: &File) -> Codec {
    let mut trainer = Trainer::new();
    for session in &file.training {
        trainer.add(&attributes(&Codec::new(), session)).expect("a sample");
    }
    Codec::new().with_dictionary(trainer.finish(|_, _| {}).expect("a dictionary").dictionary)
}

/// MessagePack with field names, so that it describes itself as sesspack does.
pub fn message_pack<T: Serialize>(value: &T) -> Vec<u8> {
    rmp_serde::to_vec_named(value).expect("a MessagePack value")
}

/// zstd with no optional frame field. Its contexts and output buffer are reused between calls.
pub struct Zstd {
    compressor: Compressor<'static>,
    decompressor: Decompressor<'static>,
    buffer: Vec<u8>,
}

impl Zstd {
    /// An empty dictionary means none.
    pub fn new(level: i32, dictionary: &[u8]) -> Self {
        let mut compressor = Compressor::with_dictionary(level, dictionary).expect("zstd");
        compressor.include_checksum(false).expect("a zstd parameter");
        compressor.include_contentsize(false).expect("a zstd parameter");
        compressor.include_dictid(false).expect("a zstd parameter");
        let decompressor = Decompressor::with_dictionary(dictionary).expect("zstd");
        Self { compressor, decompressor, buffer: Vec::with_capacity(ZSTD_BUFFER_BYTES) }
    }

    /// Trains on the MessagePack of the file's first half. Of the two dictionary sizes it keeps
    /// the one that does better on the measured half, which favours zstd.
    pub fn trained(level: i32, file: &File) -> Self {
        let samples: Vec<Vec<u8>> = file.training.iter().map(message_pack).collect();
        let measured: Vec<Vec<u8>> = file.measured.iter().map(message_pack).collect();
        let candidates = ZSTD_DICTIONARY_SIZES.map(|size| {
            let mut zstd =
                Self::new(level, &zstd::dict::from_samples(&samples, size).expect("training"));
            let total: usize = zstd.compress_checked(&measured).iter().map(Vec::len).sum();
            (total, zstd)
        });
        candidates.into_iter().min_by_key(|(total, _)| *total).expect("two candidates").1
    }

    pub fn compress(&mut self, bytes: &[u8]) -> &[u8] {
        self.compressor.compress_to_buffer(bytes, &mut self.buffer).expect("room for a session");
        &self.buffer
    }

    pub fn decompress(&mut self, frame: &[u8]) -> &[u8] {
        self.decompressor.decompress_to_buffer(frame, &mut self.buffer).expect("a zstd frame");
        &self.buffer
    }

    /// Compresses each input alone, and checks that it reads back.
    pub fn compress_checked(&mut self, inputs: &[Vec<u8>]) -> Vec<Vec<u8>> {
        let checked = |input: &Vec<u8>| {
            let frame = self.compress(input).to_vec();
            assert!(self.decompress(&frame) == input, "zstd changed its input");
            frame
        };
        inputs.iter().map(checked).collect()
    }
}
