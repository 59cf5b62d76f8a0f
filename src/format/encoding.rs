//! The encodings of text files: those of the web, the code pages of DOS, and UTF-32.

use encoding_rs::DecoderResult;
use oem_cp::code_table::DECODING_TABLE_CP_MAP;
use oem_cp::code_table_type::TableType;

use crate::error::{Error, Result};

/// Python's spellings, each with the web's.
const SPELLINGS: &[(&str, &str)] = &[
    ("_", "-"),
    ("-sig", ""),
    ("-le", "le"),
    ("-be", "be"),
    ("utf16", "utf-16"),
    ("utf32", "utf-32"),
    ("latin-", "latin"),
    ("latin9", "l9"),
    ("mac-roman", "mac"),
    ("cp932", "shift_jis"),
    ("cp936", "gbk"),
    ("cp949", "euc-kr"),
    ("cp950", "big5"),
];

#[derive(Clone, Copy)]
pub enum Encoding {
    Web(&'static encoding_rs::Encoding),
    Dos(u16, &'static TableType),
    Utf32 { is_big_endian: bool },
}

impl Encoding {
    pub const UTF_8: Encoding = Encoding::Web(&encoding_rs::UTF_8_INIT);

    pub fn named(label: &str) -> Result<Encoding> {
        let name = SPELLINGS.iter().fold(label.to_lowercase(), |name, (python, web)| name.replace(python, web));
        let web = encoding_rs::Encoding::for_label_no_replacement(name.as_bytes()).map(Encoding::Web);
        let dos = || {
            let page = name.trim_start_matches("cp").trim_start_matches("ibm").trim_start_matches('-').parse().ok()?;
            Some(Encoding::Dos(page, DECODING_TABLE_CP_MAP.get(&page)?))
        };
        match name.as_str() {
            "utf-32" | "utf-32le" => Ok(Encoding::Utf32 { is_big_endian: false }),
            "utf-32be" => Ok(Encoding::Utf32 { is_big_endian: true }),
            _ => web.or_else(dos).ok_or_else(|| {
                Error::unknown("encoding", label, ["utf-8", "windows-1252", "latin1", "utf-16", "cp850", "cp437"])
            }),
        }
    }

    /// The encoding that a byte-order mark at the start of a file names, and the length of the mark.
    pub fn of_mark(start: &[u8]) -> Option<(Encoding, usize)> {
        match start {
            [0xff, 0xfe, 0, 0, ..] => Some((Encoding::Utf32 { is_big_endian: false }, 4)),
            [0, 0, 0xfe, 0xff, ..] => Some((Encoding::Utf32 { is_big_endian: true }, 4)),
            _ => encoding_rs::Encoding::for_bom(start).map(|(web, length)| (Encoding::Web(web), length)),
        }
    }

    pub fn name(self) -> String {
        match self {
            Encoding::Web(web) => web.name().to_owned(),
            Encoding::Dos(page, _) => format!("cp{page}"),
            Encoding::Utf32 { is_big_endian } => if is_big_endian { "UTF-32BE" } else { "UTF-32LE" }.to_owned(),
        }
    }

    pub fn is_single_byte(self) -> bool {
        match self {
            Encoding::Web(web) => web.is_single_byte(),
            other => matches!(other, Encoding::Dos(..)),
        }
    }

    pub fn decoder(self) -> Decoder {
        match self {
            Encoding::Web(web) => Decoder::Web(web.new_decoder_without_bom_handling()),
            Encoding::Dos(_, table) => Decoder::Dos(table),
            Encoding::Utf32 { is_big_endian } => Decoder::Utf32 { is_big_endian, unread: Vec::new() },
        }
    }
}

pub enum Decoder {
    Web(encoding_rs::Decoder),
    Dos(&'static TableType),
    Utf32 { is_big_endian: bool, unread: Vec<u8> },
}

impl Decoder {
    /// Appends the text as far as the first bad byte, and says whether it reached the end.
    pub fn decode(&mut self, mut bytes: &[u8], out: &mut String, is_last: bool) -> bool {
        /// More than a decoder may hold back from the previous bytes.
        const SPARE_BYTES: usize = 64;
        match self {
            Decoder::Web(decoder) => loop {
                out.reserve_exact(bytes.len() + SPARE_BYTES);
                let (result, read) = decoder.decode_to_string_without_replacement(bytes, out, is_last);
                bytes = &bytes[read..];
                if result != DecoderResult::OutputFull {
                    return result == DecoderResult::InputEmpty;
                }
            },
            Decoder::Dos(table) => push_all(bytes.iter().map(|byte| table.decode_char_checked(*byte)), out),
            Decoder::Utf32 { is_big_endian, unread } => {
                let bytes = [unread.as_slice(), bytes].concat();
                let (units, rest) = bytes.as_chunks();
                *unread = rest.to_vec();
                let number = if *is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
                push_all(units.iter().map(|unit| char::from_u32(number(*unit))), out) && (rest.is_empty() || !is_last)
            }
        }
    }
}

fn push_all(mut letters: impl Iterator<Item = Option<char>>, out: &mut String) -> bool {
    letters.all(|letter| letter.map(|letter| out.push(letter)).is_some())
}
