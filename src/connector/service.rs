//! What the connectors to other programs share: a runtime for their clients, retries, and reading ahead.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, mpsc};
use std::time::Duration;

use tokio::runtime::Runtime;
use url::Url;

use crate::error::{Error, Result};
use crate::journal::{Journal, lock};

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    #[expect(deprecated, reason = "the Elasticsearch client brings ring, and one provider is enough")]
    // Fails only if a provider is installed already.
    let _ = rustls::crypto::ring::default_provider().install_default();
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    runtime.expect("the system has no thread to spare")
});

/// Waits for a client's work. Call it from any thread that is allowed to block.
pub fn wait<T>(work: impl Future<Output = T>) -> T {
    RUNTIME.block_on(work)
}

/// Lets a client's work go on in the background.
pub fn start<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> tokio::task::JoinHandle<T> {
    RUNTIME.spawn(work)
}

/// Runs `produce` on its own thread, a few items ahead of whoever takes them.
/// Its `emit` fails once they have stopped taking.
pub fn ahead<T: Send + 'static>(
    produce: impl FnOnce(&mut dyn FnMut(T) -> Result<()>) -> Result<()> + Send + 'static,
) -> impl Iterator<Item = Result<T>> + Send + 'static {
    let (sender, receiver) = mpsc::sync_channel(2);
    let producer = std::thread::spawn(move || produce(&mut |item| sender.send(item).map_err(Error::new)));
    let ending = std::iter::once_with(move || {
        producer.join().unwrap_or_else(|_| Err(Error::new("a reader crashed: this is a fault in matchbook")))
    });
    receiver.into_iter().map(Ok).chain(ending.filter_map(|ending| ending.err().map(Err)))
}

/// Does `work` on each item, on several threads that may block, and gives the results in order.
/// After a failure no more items are started.
pub fn on_threads<I, T: Send>(
    threads: usize,
    items: impl Iterator<Item = I> + Send,
    work: impl Fn(I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let (items, results) = (Mutex::new(Some(items.enumerate().fuse())), Mutex::new(BTreeMap::new()));
    let next = || lock(&items).as_mut()?.next();
    let drain = || {
        while let Some((at, item)) = next() {
            let result = work(item).inspect_err(|_| *lock(&items) = None);
            lock(&results).insert(at, result);
        }
    };
    std::thread::scope(|scope| {
        (1..threads).for_each(|_| drop(scope.spawn(drain)));
        drain();
    });
    std::mem::take(&mut *lock(&results)).into_values().collect()
}

pub enum Failure {
    /// The service is down or busy: the same request may succeed later.
    Passing(Error),
    Lasting(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Failure::Lasting(error)
    }
}

/// Tries again after a passing failure, waiting twice as long each time.
pub struct Retry {
    max_tries: Option<u32>,
    has_answered: AtomicBool,
}

impl Retry {
    /// Half a minute of waiting in all.
    const TRIES: u32 = 8;
    /// Under two seconds: a service that has never answered is more often a wrong address than an outage.
    const FIRST_TRIES: u32 = 4;

    pub fn new(max_tries: Option<u32>) -> Retry {
        Retry { max_tries, has_answered: AtomicBool::new(false) }
    }

    pub fn run<T>(&self, journal: &Journal, mut attempt: impl FnMut() -> Result<T, Failure>) -> Result<T> {
        let mut tries = 1;
        loop {
            let usual = if self.has_answered.load(Relaxed) { Self::TRIES } else { Self::FIRST_TRIES };
            match attempt() {
                Ok(value) => {
                    self.has_answered.store(true, Relaxed);
                    return Ok(value);
                }
                Err(Failure::Passing(_)) if tries < self.max_tries.unwrap_or(usual) => {
                    for _ in 0..1 << (tries - 1).min(6) {
                        journal.check()?;
                        std::thread::sleep(Duration::from_millis(250));
                    }
                    tries += 1;
                }
                Err(Failure::Passing(error) | Failure::Lasting(error)) => return Err(error),
            }
        }
    }
}

/// A `timeout` option.
pub fn seconds(timeout: f64) -> Result<Duration> {
    let duration = Duration::try_from_secs_f64(timeout).ok().filter(|duration| !duration.is_zero());
    duration.ok_or_else(|| Error::new("`timeout` is a number of seconds, above zero"))
}

/// `None` also if a `/`, `?` or `#` in the password has made the rest of it look like an address, which is shown.
pub fn parse_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let in_option = url
        .query_pairs()
        .any(|(name, value)| name.contains('@') || (value.contains('@') && !["user", "password"].contains(&&*name)));
    (!in_option && !url.path().contains('@') && url.fragment().is_none()).then_some(url)
}

/// The innermost cause, such as "Connection refused". The outer ones repeat the address.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}

/// The error of a `--commit` that comes too early. `missing` counts from 0.
pub fn require_shards(missing: &[usize], count: usize) -> Result<()> {
    let names: Vec<String> = missing.iter().map(|index| format!("{}/{count}", index + 1)).collect();
    match names.is_empty() {
        true => Ok(()),
        false => Err(Error::new(format!("these shards have not finished: {}", names.join(", ")))
            .hint("run them, then commit again; nothing was published")),
    }
}
