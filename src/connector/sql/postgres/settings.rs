//! The client library starts every session in UTC and with the month first, which hides the database's own settings.
//! A query and a time written as text must mean what they would in psql, so those settings are looked up again.

use sqlx::postgres::PgConnectOptions;

use super::transaction::Transaction;
use crate::connector::sql::session::{Session, literal};
use crate::error::Result;

pub fn restore(session: &mut Transaction, options: &PgConnectOptions) -> Result<()> {
    let zone = match own_setting(session, options, "timezone", "PGTZ")? {
        Some(zone) => literal(&zone),
        // The server's is set to this when it is installed, and any account may read it.
        None => "current_setting('log_timezone')".to_owned(),
    };
    // With the year first, an unclear date in a query is an error and not a guess.
    let style = own_setting(session, options, "datestyle", "PGDATESTYLE")?.unwrap_or_else(|| "YMD".to_owned());
    let style = literal(&style);
    // The last keeps that order of day and month, and has dates sent in the form that we read.
    let settings = format!(
        "SELECT set_config('TimeZone', {zone}, true), set_config('DateStyle', {style}, true); SET LOCAL DateStyle = ISO"
    );
    session.execute(&settings).map(drop)
}

/// In the order in which Postgres would look: the client's, the role's, the database's, then the server's files.
fn own_setting(
    session: &mut Transaction,
    options: &PgConnectOptions,
    name: &str,
    variable: &str,
) -> Result<Option<String>> {
    let mut words = options.get_options().unwrap_or_default().split_whitespace().rev();
    let given = words.find_map(|word| {
        let (key, value) = word.trim_start_matches("-c").trim_start_matches("--").split_once('=')?;
        key.eq_ignore_ascii_case(name).then(|| value.to_owned())
    });
    if let Some(value) = given.or_else(|| std::env::var(variable).ok()) {
        return Ok(Some(value));
    }
    let altered = session.texts(&format!(
        "SELECT substr(setting, strpos(setting, '=') + 1) FROM pg_db_role_setting, unnest(setconfig) AS setting
         WHERE lower(split_part(setting, '=', 1)) = '{name}'
         AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
         AND setrole IN (0, (SELECT oid FROM pg_roles WHERE rolname = session_user))
         ORDER BY setrole <> 0, setdatabase <> 0"
    ))?;
    let may_read_files = "has_table_privilege('pg_file_settings', 'SELECT') AND has_function_privilege('pg_show_all_file_settings()', 'EXECUTE')";
    if !altered.is_empty() || !session.holds(may_read_files)? {
        return Ok(altered.into_iter().next_back());
    }
    let in_files =
        format!("SELECT setting FROM pg_file_settings WHERE lower(name) = '{name}' AND error IS NULL ORDER BY seqno");
    Ok(session.texts(&in_files)?.pop())
}
