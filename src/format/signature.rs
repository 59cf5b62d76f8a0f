//! What a file's first bytes say that it is. Text has no signature.

use super::Format;
use super::compression::Compression;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Signature {
    Table(Format),
    /// A zip may also be a workbook.
    Compressed(Compression),
    /// What cannot be read, with its article.
    Foreign(&'static str),
}

/// Where each is, and its bytes. All have some that no header of a text file has.
const SIGNATURES: &[(usize, &[u8], Signature)] = &[
    (0, b"PAR1\x15", Signature::Table(Format::Parquet)),
    (0, b"ARROW1\0", Signature::Table(Format::Arrow)),
    (0, b"\xff\xff\xff\xff", Signature::Table(Format::Arrow)),
    (0, b"\xd0\xcf\x11\xe0", Signature::Table(Format::Xls)),
    (0, b"\x1f\x8b\x08", Signature::Compressed(Compression::Gzip)),
    (4, b"1AY&SY", Signature::Compressed(Compression::Bzip2)),
    (0, b"\x28\xb5\x2f\xfd", Signature::Compressed(Compression::Zstd)),
    (0, b"PK\x03\x04", Signature::Compressed(Compression::Zip)),
    (257, b"ustar\0", Signature::Foreign("a tar archive")),
    (257, b"ustar  \0", Signature::Foreign("a tar archive")),
    (0, b"7z\xbc\xaf", Signature::Foreign("a 7z archive")),
    (0, b"Rar!\x1a", Signature::Foreign("a RAR archive")),
    (0, b"\xfd7zXZ", Signature::Foreign("an xz archive")),
    (0, b"SQLite format 3\0", Signature::Foreign("a SQLite database")),
    (0, b"%PDF-", Signature::Foreign("a PDF document")),
];

impl Signature {
    /// Enough of a file's start for any signature.
    pub const BYTES: u64 = 512;

    pub fn of(start: &[u8]) -> Option<Signature> {
        let is_there = |at: usize, bytes: &[u8]| start.get(at..).is_some_and(|rest| rest.starts_with(bytes));
        SIGNATURES.iter().find(|(at, bytes, _)| is_there(*at, bytes)).map(|(_, _, signature)| *signature)
    }
}
