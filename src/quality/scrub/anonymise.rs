//! Hashing with SHA-512, and RSA-OAEP.

use std::borrow::Cow;
use std::convert::Infallible;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rsa::pkcs1::{DecodeRsaPrivateKey, DecodeRsaPublicKey};
use rsa::pkcs8::{DecodePrivateKey, DecodePublicKey};
use rsa::rand_core::{TryCryptoRng, TryRng};
use rsa::{PrivateKey, PublicKey};
use serde::Deserialize;
use sha1::Sha1;
use sha2::{Digest, Sha512};

use super::Scrubber;
use super::field::Field;
use crate::config::{Node, Spanned};
use crate::error::{Error, Result};
use crate::quality::finding::FindingId;
use crate::quality::inspection::Pseudonymiser;
use crate::quality::marked::{Edits, MarkedBatch};
use crate::quality::options::{read_part, refuse};
use crate::quality::parser::date_format;
use crate::table::{Batch, Cell, Name};
use crate::text::date::DateFormat;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct AnonymiseParams {
    hash: bool,
    hash_length: Option<usize>,
    salt: Option<String>,
    salt_date_field: Option<Spanned<String>>,
    salt_date_format: Option<Spanned<String>>,
    encrypt: bool,
    public_key: Option<String>,
    random_string: Option<String>,
    random_string_date_field: Option<Spanned<String>>,
    random_string_date_format: Option<Spanned<String>>,
    decrypt: bool,
    private_key: Option<String>,
}

/// A salt or a seed.
enum Secret {
    Fixed(String),
    /// A `strftime` pattern, applied to each row's date.
    Rotating {
        pattern: Box<DateFormat>,
        column: Name,
        format: Box<DateFormat>,
    },
}

impl Secret {
    fn plan(
        scrubber: &Scrubber,
        node: &Node,
        (key, text): (&str, String),
        field: Option<Spanned<String>>,
        format: Option<Spanned<String>>,
    ) -> Result<Secret> {
        let Some(field) = field.filter(|field| !field.is_empty()) else { return Ok(Secret::Fixed(text)) };
        let format = format.ok_or_else(|| refuse(node, &format!("{key}_date_format"), "is missing"))?;
        // The error points at the field, since it would quote the secret's line.
        let invalid =
            || Error::new(format!("`{key}` must have date directives, such as %Y%m%d, and no others")).at(&field.span);
        let pattern = DateFormat::new(&text).ok().filter(DateFormat::has_fields).ok_or_else(invalid)?;
        Ok(Secret::Rotating {
            pattern: pattern.into(),
            column: scrubber.column(&field)?,
            format: date_format(&format)?.into(),
        })
    }

    fn example(&self) -> Cow<'_, str> {
        match self {
            Secret::Fixed(text) => text.into(),
            Secret::Rotating { pattern, .. } => pattern.format(jiff::civil::date(2000, 5, 1).at(0, 0, 0, 0)).into(),
        }
    }

    #[inline]
    fn of_row(&self, rows: &Batch, row: usize) -> Result<Cow<'_, str>> {
        match self {
            Secret::Fixed(text) => Ok(text.into()),
            Secret::Rotating { pattern, column, format } => {
                let moment = format.parse_moment(&rows.column(column)?.text(row));
                let invalid = || Error::new(format!("`{column}` is not a {} date", format.as_str()));
                Ok(pattern.format(moment.ok_or_else(invalid)?).into())
            }
        }
    }
}

/// Gives OAEP a chosen seed in place of a random one.
struct Seed([u8; 20]);

impl Seed {
    fn new(text: &str) -> Result<Seed> {
        let mut seed = [0; 20];
        let start = seed.get_mut(..text.len()).ok_or_else(|| Error::new("`random_string` is longer than 20 bytes"))?;
        start.copy_from_slice(text.as_bytes());
        Ok(Seed(seed))
    }
}

impl TryRng for Seed {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        rsa::rand_core::utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        rsa::rand_core::utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), Infallible> {
        out.iter_mut().zip(self.0.iter().cycle()).for_each(|(out, byte)| *out = *byte);
        Ok(())
    }
}

impl TryCryptoRng for Seed {}

/// A PEM text without the indentation that it takes in a document.
fn pem(key: Option<String>) -> Option<String> {
    Some(key?.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"))
}

/// What a rule does to hide its column.
struct Protection {
    /// The salt, and the number of hex digits.
    hash: Option<(Secret, usize)>,
    /// With no seed, each value draws its own.
    encrypt: Option<(PublicKey, Option<Secret>)>,
}

impl Protection {
    fn write(&self, text: &str, rows: &Batch, row: usize, out: &mut String) -> Result<()> {
        let (mut hex, mut text) = ([0; 128], text.as_bytes());
        if let Some((salt, length)) = &self.hash {
            let digest = Sha512::new().chain_update(text).chain_update(&*salt.of_row(rows, row)?).finalize();
            let bytes = length.div_ceil(2);
            hex::encode_to_slice(&digest[..bytes], &mut hex[..2 * bytes]).map_err(Error::new)?;
            text = &hex[..*length];
        }
        let Some((key, seed)) = &self.encrypt else {
            out.push_str(std::str::from_utf8(text).map_err(Error::new)?);
            return Ok(());
        };
        let protected = match seed {
            Some(seed) => key.oaep_encrypt_with_rng::<Sha1, _>(&mut Seed::new(&seed.of_row(rows, row)?)?, text),
            None => key.oaep_encrypt::<Sha1>(text),
        };
        let too_long = |error| {
            Error::new(format!("the value cannot be encrypted: {error}")).hint(
                "a key holds its size less 42 bytes, so 214 for 2048 bits: set `maximum_length`, or use a larger key",
            )
        };
        BASE64_STANDARD.encode_string(protected.map_err(too_long)?, out);
        Ok(())
    }
}

pub struct Anonymiser {
    private_key: Option<PrivateKey>,
    protection: Option<Arc<Protection>>,
}

impl Anonymiser {
    pub fn plan(scrubber: &mut Scrubber, node: &Node, source: &Name, name: &Name) -> Result<Anonymiser> {
        let params: AnonymiseParams = read_part(node)?;
        let mut protection = Protection { hash: None, encrypt: None };
        if params.hash {
            let unsalted =
                || refuse(node, "salt", "is missing").hint("without one, names can be recovered by trying them");
            let salt = params.salt.filter(|salt| !salt.is_empty()).ok_or_else(unsalted)?;
            let length = Some(params.hash_length.unwrap_or(16)).filter(|length| (1..=128).contains(length));
            let salt = Secret::plan(scrubber, node, ("salt", salt), params.salt_date_field, params.salt_date_format)?;
            protection.hash = Some((salt, length.ok_or_else(|| refuse(node, "hash_length", "must be from 1 to 128"))?));
        }
        if params.encrypt {
            let read = |pem: String| {
                PublicKey::from_public_key_pem(&pem).ok().or_else(|| PublicKey::from_pkcs1_pem(&pem).ok())
            };
            let key = pem(params.public_key).and_then(read);
            let (field, format) = (params.random_string_date_field, params.random_string_date_format);
            let seed = params.random_string.filter(|seed| seed != "random");
            let seed =
                seed.map(|seed| Secret::plan(scrubber, node, ("random_string", seed), field, format)).transpose()?;
            seed.as_ref().map(|seed| Seed::new(&seed.example())).transpose()?;
            protection.encrypt =
                Some((key.ok_or_else(|| refuse(node, "public_key", "must be an RSA public key in PEM"))?, seed));
        }
        let private_key = params.decrypt.then(|| {
            let read =
                |pem: String| PrivateKey::from_pkcs8_pem(&pem).ok().or_else(|| PrivateKey::from_pkcs1_pem(&pem).ok());
            let key = pem(params.private_key).and_then(read);
            key.ok_or_else(|| {
                refuse(node, "decrypt", "needs `private_key`, an RSA private key in PEM with no passphrase")
            })
        });
        let protection = (params.hash || params.encrypt).then(|| Arc::new(protection));
        let anonymiser = Anonymiser { private_key: private_key.transpose()?, protection };
        if let Some(pseudonymiser) = anonymiser.pseudonymiser(source.clone()) {
            scrubber.secrets.columns.push(name.clone());
            scrubber.secrets.pseudonymisers.push((source.clone(), pseudonymiser));
            scrubber.anonymised.extend(anonymiser.protection.as_ref().map(|_| source.clone()));
        }
        Ok(anonymiser)
    }

    /// How the quarantine shows a cell as it came: protected like the output, unless it came encrypted.
    fn pseudonymiser(&self, source: Name) -> Option<Pseudonymiser> {
        let protection = self.protection.clone().filter(|_| self.private_key.is_none());
        (self.protection.is_some() || self.private_key.is_some()).then(|| -> Pseudonymiser {
            Arc::new(move |rows, row| {
                let (text, mut protected) = (rows.get(&source)?.text(row), String::new());
                match &protection {
                    Some(protection) => protection.write(&text, rows, row, &mut protected).ok().map(|()| protected),
                    None => Some(text.into_owned()),
                }
            })
        })
    }

    pub fn decrypt(&self, batch: &mut MarkedBatch, name: &Name, finding: FindingId) -> Result<()> {
        let Some(key) = &self.private_key else { return Ok(()) };
        let (column, mut edits) = (batch.rows.column(name)?, Edits::default());
        for row in batch.kept().filter(|row| !column.cell(*row).is_blank()) {
            let protected = BASE64_STANDARD.decode(column.text(row).trim()).ok();
            let text =
                protected.and_then(|protected| String::from_utf8(key.oaep_decrypt::<Sha1>(&protected).ok()?).ok());
            let invalid =
                || Error::new(format!("`{name}` was not encrypted for this key")).context(batch.rows.place(row));
            edits.set(row, Cell::Text(&text.ok_or_else(invalid)?));
        }
        batch.edit(name, edits, Some(finding))
    }

    /// Hashes, then encrypts. Only encryption is counted.
    pub fn protect(&self, batch: &mut MarkedBatch, field: &Field, encrypted: FindingId) -> Result<()> {
        let Some(protection) = &self.protection else { return Ok(()) };
        let (column, mut edits) = (batch.rows.column(&field.name)?, Edits::default());
        for row in batch.kept().filter(|row| !(field.skip_blank && column.cell(*row).is_blank())) {
            let mut written = Ok(());
            edits.write(row, |out| written = protection.write(&column.text(row), &batch.rows, row, out));
            written.map_err(|error| error.context(format!("{}: `{}`", batch.rows.place(row), field.source)))?;
        }
        batch.edit(&field.name, edits, protection.encrypt.as_ref().map(|_| encrypted))
    }
}
