//! A Postgres URI, read so that it is no less safe than it would be with psql.

use std::path::Path;

use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};

use crate::connector::service::parse_url;
use crate::error::{Error, Result};

const FILES: [&str; 3] = ["sslrootcert", "sslcert", "sslkey"];
/// The client would pass over any other, such as `channel_binding=require`, and log its value.
const SETTINGS: [&str; 9] =
    ["sslmode", "host", "hostaddr", "port", "dbname", "user", "password", "application_name", "options"];

pub fn options(address: &str, root: &Path) -> Result<PgConnectOptions> {
    // The parser's message may quote the password.
    let unreadable = || {
        Error::new("its `uri` cannot be read").hint(
            "write postgres://user:password@host:5432/database, with `/`, `?` and `#` in a password as %2F, %3F and %23",
        )
    };
    let mut url = parse_url(&format!("postgres://{address}")).ok_or_else(unreadable)?;
    let parameters: Vec<(String, String)> = url.query_pairs().into_owned().collect();
    url.set_query(None);
    for (name, value) in &parameters {
        let value = match name.as_str() {
            "sslrootcert" if value == "system" => continue,
            name if FILES.contains(&name) => root.join(value).to_string_lossy().into_owned(),
            name if SETTINGS.contains(&name) => value.clone(),
            name => return Err(Error::unknown("`uri` parameter", name, SETTINGS.iter().chain(&FILES))),
        };
        url.query_pairs_mut().append_pair(name, &value);
    }
    let options = PgConnectOptions::from_url(&url).map_err(|_| unreadable())?;
    let mode = match options.get_ssl_mode() {
        mode @ (PgSslMode::Disable | PgSslMode::VerifyCa) => mode,
        // The client would ignore the authority. It also trusts the system's, so the name must be checked too.
        _ if parameters.iter().any(|(name, _)| name == "sslrootcert") => PgSslMode::VerifyFull,
        // The client would never encrypt.
        PgSslMode::Allow => PgSslMode::Prefer,
        mode => mode,
    };
    let name = options.get_application_name().unwrap_or("matchbook").to_owned();
    // PgBouncer refuses a setting that it does not know, so this one is made in each transaction instead. It may also
    // hand the server's connection to someone else, whose prepared statements would clash with ours.
    let options = options.extra_float_digits(None).statement_cache_capacity(0);
    Ok(options.ssl_mode(mode).application_name(&name).disable_statement_logging())
}
