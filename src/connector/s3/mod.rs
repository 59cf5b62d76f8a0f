//! Files in a bucket of S3, or of a store that speaks its protocol.

mod account;
mod options;

use std::io::{self, SeekFrom};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::{Buf, Bytes};
use futures_util::TryStreamExt;
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::client::{HttpClient, HttpConnector};
use object_store::path::Path;
use object_store::{
    BackoffConfig, ClientOptions, GetOptions, MultipartUpload, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig,
};
use tokio::task::JoinHandle;

use self::account::{Account, Keys};
use self::options::BucketOptions;
use super::files::{Blob, NewFile, Stat, Store};
use super::service::{root_cause, seconds, start, wait};
use super::{Declared, Staged, Table, file_table};
use crate::error::{Context, Error, ErrorKind, Result};

/// Reads start small, for a sample or a footer, and double up to this.
const LARGEST_READ: u64 = 8 << 20;
/// Some stores want parts of one size.
const PART_BYTES: usize = 16 << 20;
const MOST_PARTS: usize = 10_000;
const MOST_KEY_BYTES: usize = 1024;
const PARTS_AT_ONCE: usize = 3;

pub fn open(declared: &Declared) -> Result<Arc<dyn Table>> {
    let options: BucketOptions = declared.connector_options()?;
    declared.warn_unused(&["signature_version"], "requests are always signed with version 4");
    let is_plain = |url: url::Url| matches!(url.scheme(), "http" | "https") && !url.as_str().contains('@');
    if options.endpoint_url.as_ref().is_some_and(|endpoint| !endpoint.parse().is_ok_and(is_plain)) {
        return Err(Error::new(format!(
            "the `endpoint_url` of connector `{}` cannot be read",
            declared.connector_name
        ))
        .hint("write https://host:port, and give the keys as `aws_access_key_id` and `aws_secret_access_key`"));
    }
    if options.bucket.is_empty()
        || !options.bucket.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter))
    {
        return Err(Error::new("`bucket` is a bucket's name alone").hint("put any folder in the dataset's `table`"));
    }
    let address = match &options.endpoint_url {
        Some(endpoint) => format!("{}/{}", endpoint.trim_end_matches('/'), options.bucket),
        None => format!("s3://{}", options.bucket),
    };
    let label = format!("connector `{}` ({address})", declared.connector_name).into();
    let timeout = seconds(options.timeout.unwrap_or(60.0))?;
    file_table::open(Arc::new(Bucket { options, timeout, address, label, client: OnceLock::new() }), declared)
}

struct Bucket {
    options: BucketOptions,
    timeout: Duration,
    address: String,
    label: Arc<str>,
    client: OnceLock<Result<AmazonS3>>,
}

/// Follows no redirection and takes no proxy from the environment, so only the endpoint is contacted.
#[derive(Debug)]
struct Direct(reqwest::Client);

impl HttpConnector for Direct {
    fn connect(&self, _options: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.0.clone()))
    }
}

impl Bucket {
    fn client(&self) -> Result<&AmazonS3> {
        self.client.get_or_init(|| wait(async { self.build() })).as_ref().map_err(Error::clone)
    }

    fn build(&self) -> Result<AmazonS3> {
        let options = &self.options;
        let Account { keys, region } = Account::find(options).map_err(|error| error.context(&self.label))?;
        // These go into a header, where the library takes it for granted that they fit.
        let in_header = keys.iter().flat_map(|Keys { id, token, .. }| token.iter().chain([id])).chain([&region]);
        if in_header.flat_map(|text| text.bytes()).any(|byte| !byte.is_ascii_graphic()) {
            return Err(Error::new(format!(
                "{}: a key or the region holds a space, a line break or an accent",
                self.label
            )));
        }
        let with_keys = |id, secret| AmazonS3Builder::new().with_access_key_id(id).with_secret_access_key(secret);
        let mut builder = match keys {
            Some(Keys { id, secret, token: Some(token) }) => with_keys(id, secret).with_token(token),
            Some(Keys { id, secret, token: None }) => with_keys(id, secret),
            None if options.instance_credentials && !options.anonymous => AmazonS3Builder::from_env(),
            // Given no keys at all, the library would ask the cloud's metadata service for some.
            None => with_keys(String::new(), String::new()).with_skip_signature(true),
        };
        if let Some(endpoint) = &options.endpoint_url {
            builder = builder.with_endpoint(endpoint).with_allow_http(true);
        }
        let http = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        // Not a limit on the whole request: S3 may take minutes to join parts, and sends spaces meanwhile.
        let http = http.connect_timeout(self.timeout).read_timeout(self.timeout).build().context(&self.label)?;
        let backoff = BackoffConfig { init_backoff: Duration::from_millis(400), ..BackoffConfig::default() };
        let max_retries = options.max_tries.unwrap_or(8).saturating_sub(1);
        let retry = RetryConfig { backoff, max_retries, retry_timeout: Duration::from_secs(280) };
        let builder = builder.with_bucket_name(&options.bucket).with_region(region).with_retry(retry);
        builder.with_disable_bulk_delete(true).with_http_connector(Direct(http)).build().context(&self.label)
    }

    fn head(&self, name: &str) -> Result<Option<ObjectMeta>> {
        match wait(self.client()?.head(&key(name)?)) {
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            found => found.map(Some).map_err(|error| explain(&self.label, error)),
        }
    }
}

fn key(name: &str) -> Result<Path> {
    if name.len() > MOST_KEY_BYTES {
        return Err(Error::new(format!("a name in a bucket has {MOST_KEY_BYTES} bytes at most")));
    }
    Path::parse(name).context(name)
}

fn explain(label: &str, error: object_store::Error) -> Error {
    use object_store::Error::*;
    // A refusal's body repeats the key's id and the signed request, so only its code is kept.
    let cause = root_cause(&error);
    let code = cause.split_once("<Code>").and_then(|(_, rest)| rest.split_once('<')).map(|(code, _)| code);
    let cause = code.unwrap_or(cause.split('<').next().unwrap_or_default());
    match error {
        PermissionDenied { .. } | Unauthenticated { .. } => Error::new(format!("{label}: access denied: {cause}"))
            .hint("check the keys, or set `instance_credentials: true`; without s3:ListBucket, a missing file is denied too"),
        Precondition { path, .. } => Error::new(format!("{label}: `{path}` changed while it was being read")),
        NotFound { .. } => Error::of(ErrorKind::NotFound, format!("{label}: not found: {cause}")),
        _ => Error::new(format!("{label}: {cause}")),
    }
}

impl Store for Bucket {
    fn location(&self, name: &str) -> String {
        format!("{}/{name}", self.address)
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let listing = wait(self.client()?.list_with_delimiter(Some(&key(folder)?)));
        let objects = listing.map_err(|error| explain(&self.label, error))?.objects;
        Ok(objects.into_iter().map(|object| object.location.into()).collect())
    }

    fn walk(&self, folder: &str) -> Result<Vec<String>> {
        let names = self.client()?.list(Some(&key(folder)?)).map_ok(|object| String::from(object.location));
        let names: Vec<String> = match wait(names.try_collect()) {
            // An account may be allowed its own files, and no listing.
            Err(object_store::Error::PermissionDenied { .. } | object_store::Error::NotFound { .. }) => Vec::new(),
            listed => listed.map_err(|error| explain(&self.label, error))?,
        };
        Ok(names.into_iter().filter(|name| name.len() > folder.len()).collect())
    }

    fn stat(&self, name: &str) -> Result<Option<Stat>> {
        let version = |object: ObjectMeta| object.e_tag.unwrap_or_else(|| object.last_modified.to_string());
        Ok(self.head(name)?.map(|object| Stat { bytes: object.size, version: version(object) }))
    }

    /// The store's own, which spares a second download.
    fn hash(&self, name: &str) -> Result<String> {
        let missing = || Error::of(ErrorKind::NotFound, format!("{} has no file `{name}`", self.label));
        Ok(format!("etag:{}", self.stat(name)?.ok_or_else(missing)?.version.trim_matches('"')))
    }

    fn open(&self, name: &str) -> Result<Box<dyn Blob>> {
        let missing = || Error::of(ErrorKind::NotFound, format!("{} has no file `{name}`", self.label));
        let (object, client, label) =
            (self.head(name)?.ok_or_else(missing)?, self.client()?.clone(), self.label.clone());
        Ok(Box::new(Download { client, label, object, position: 0, buffer: Bytes::new(), next: None, read_size: 0 }))
    }

    fn create(&self, name: &str) -> Result<Box<dyn NewFile>> {
        let (client, label, key) = (self.client()?.clone(), self.label.clone(), key(name)?);
        Ok(Box::new(Upload { client, label, key, buffer: Vec::new(), multipart: None, parts: 0, sending: Vec::new() }))
    }

    fn remove(&self, name: &str) -> Result<()> {
        match wait(self.client()?.delete(&key(name)?)) {
            Err(object_store::Error::NotFound { .. }) => Ok(()),
            removed => removed.map_err(|error| explain(&self.label, error)),
        }
    }
}

type Transfer<T> = JoinHandle<object_store::Result<T>>;

fn finish<T>(label: &str, transfer: Transfer<T>) -> Result<T> {
    wait(transfer).context(label)?.map_err(|error| explain(label, error))
}

/// Reads one version of an object by ranges, fetching the next while the last is used.
struct Download {
    client: AmazonS3,
    label: Arc<str>,
    object: ObjectMeta,
    position: u64,
    /// The bytes from `position` on, and then those that follow them.
    buffer: Bytes,
    next: Option<Transfer<Bytes>>,
    read_size: u64,
}

impl Download {
    fn fetch(&mut self, from: u64) -> Transfer<Bytes> {
        self.read_size = (2 * self.read_size).clamp(256 << 10, LARGEST_READ);
        let range = from..self.object.size.min(from + self.read_size);
        let options =
            GetOptions { if_match: self.object.e_tag.clone(), range: Some(range.into()), ..GetOptions::default() };
        let (client, key) = (self.client.clone(), self.object.location.clone());
        start(async move { client.get_opts(&key, options).await?.bytes().await })
    }
}

impl io::Read for Download {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.buffer.is_empty() && self.position < self.object.size {
            let transfer = self.next.take().unwrap_or_else(|| self.fetch(self.position));
            self.buffer = finish(&self.label, transfer).map_err(io::Error::other)?;
            if self.buffer.is_empty() {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            let end = self.position + self.buffer.len() as u64;
            self.next = (end < self.object.size).then(|| self.fetch(end));
        }
        let count = out.len().min(self.buffer.len());
        self.buffer.copy_to_slice(&mut out[..count]);
        self.position += count as u64;
        Ok(count)
    }
}

impl io::Seek for Download {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let target = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.object.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        let target = target.ok_or(io::ErrorKind::InvalidInput)?;
        match target.checked_sub(self.position).filter(|ahead| *ahead <= self.buffer.len() as u64) {
            Some(ahead) => self.buffer.advance(ahead as usize),
            None => {
                self.next.take().inspect(|transfer| transfer.abort());
                (self.buffer, self.read_size) = (Bytes::new(), 0);
            }
        }
        self.position = target;
        Ok(target)
    }
}

/// A small file is one request, made at the commit. A large one goes in parts, which the commit joins.
struct Upload {
    client: AmazonS3,
    label: Arc<str>,
    key: Path,
    buffer: Vec<u8>,
    multipart: Option<Box<dyn MultipartUpload>>,
    parts: usize,
    sending: Vec<Transfer<()>>,
}

impl Upload {
    fn send_part(&mut self) -> Result<()> {
        self.parts += 1;
        if self.parts > MOST_PARTS {
            let message = format!("{}: a file has {} GiB at most", self.label, (MOST_PARTS * PART_BYTES) >> 30);
            return Err(Error::of(ErrorKind::TooLarge, message).hint("compress it, or write several"));
        }
        let multipart = match &mut self.multipart {
            Some(multipart) => multipart,
            none => {
                none.insert(wait(self.client.put_multipart(&self.key)).map_err(|error| explain(&self.label, error))?)
            }
        };
        self.sending.push(start(multipart.put_part(std::mem::take(&mut self.buffer).into())));
        self.settle(PARTS_AT_ONCE - 1)
    }

    fn settle(&mut self, left: usize) -> Result<()> {
        let oldest = ..self.sending.len().saturating_sub(left);
        self.sending.drain(oldest).try_for_each(|part| finish(&self.label, part))
    }
}

impl io::Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.buffer.len() == PART_BYTES {
            self.send_part().map_err(io::Error::other)?;
        }
        let count = bytes.len().min(PART_BYTES - self.buffer.len());
        self.buffer.extend_from_slice(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl NewFile for Upload {
    fn finish(mut self: Box<Self>) -> Result<Box<dyn Staged>> {
        if self.multipart.is_some() {
            self.send_part()?;
            self.settle(0)?;
        }
        Ok(self)
    }
}

impl Staged for Upload {
    fn commit(mut self: Box<Self>) -> Result<()> {
        let stored = match &mut self.multipart {
            Some(multipart) => wait(multipart.complete()),
            None => wait(self.client.put(&self.key, std::mem::take(&mut self.buffer).into())),
        };
        stored.map_err(|error| explain(&self.label, error))?;
        self.multipart = None;
        Ok(())
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        self.sending.iter().for_each(JoinHandle::abort);
        if let Some(multipart) = &mut self.multipart {
            let _ = wait(async { tokio::time::timeout(Duration::from_secs(5), multipart.abort()).await });
        }
    }
}
