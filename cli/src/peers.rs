//! The compressors that `compare` also measures. They are slow to build, so a feature adds them.

use std::io;

/// A general compressor at its strongest usual setting, given one session at a time.
pub struct Compressor {
    pub name: &'static str,
    pub compressed_len: fn(&[u8]) -> io::Result<usize>,
}

pub const COMPRESSORS: &[Compressor] = &[
    #[cfg(feature = "peers")]
    Compressor { name: "zstd at level 19", compressed_len: zstd_len },
    #[cfg(feature = "peers")]
    Compressor { name: "brotli at level 11", compressed_len: brotli_len },
];

#[cfg(feature = "peers")]
fn zstd_len(bytes: &[u8]) -> io::Result<usize> {
    let mut compressor = zstd::bulk::Compressor::new(19)?;
    compressor.include_contentsize(false)?;
    Ok(compressor.compress(bytes)?.len())
}

#[cfg(feature = "peers")]
fn brotli_len(mut bytes: &[u8]) -> io::Result<usize> {
    let settings =
        brotli::enc::BrotliEncoderParams { quality: 11, lgwin: 16, ..Default::default() };
    brotli::BrotliCompress(&mut bytes, &mut io::sink(), &settings)
}
