//! The client library starts every session in UTC and with the month first, which hides the database's own settings.
//! A query and a time written as text must mean what they would in psql, so those settings are looked up again.

use sqlx::postgres::PgConnectOptions;

use super::transaction::Transaction;
use crate::connector::sql::session::{Session, literal};
use crate::error::Result;

pub fn restore(session: &mut Transaction, options: &PgConnectOptions) -> Result<()> {
    let zone = match own_setting(session, options, "timezone", "PGTZ")? {
        Some(zone) => zone,
        None => likely_zone(session)?,
    };
    let zone = literal(&zone);
    // With the year first, an unclear date in a query is an error and not a guess.
    let style = own_setting(session, options, "datestyle", "PGDATESTYLE")?.unwrap_or_else(|| "YMD".to_owned());
    let style = literal(&style);
    // The last keeps that order of day and month, and has dates sent in the form that we read.
    let settings = format!(
        "SELECT set_config('TimeZone', {zone}, true), set_config('DateStyle', {style}, true); SET LOCAL DateStyle = ISO"
    );
    session.execute(&settings).map(drop)
}

/// Any account may read the zone of the server's log, which is the server's own unless one of them has been changed.
fn likely_zone(session: &mut Transaction) -> Result<String> {
    let zone = session.texts("SELECT current_setting('log_timezone')")?.concat();
    let label = &session.watch.label;
    session.watch.journal.note(format!(
        "{label}: the server's time zone cannot be read, and is taken to be {zone}; `options=-cTimeZone=ZONE` in the `uri` sets it"
    ));
    Ok(zone)
}

/// In the order in which Postgres would look: the client's, the role's, the database's, then the server's.
fn own_setting(
    session: &mut Transaction,
    options: &PgConnectOptions,
    name: &str,
    variable: &str,
) -> Result<Option<String>> {
    let given = among_arguments(options.get_options().unwrap_or_default().split_whitespace(), name);
    if let Some(value) = given.or_else(|| std::env::var(variable).ok()) {
        return Ok(Some(value));
    }
    let mut altered = session.texts(&format!(
        "SELECT substr(setting, strpos(setting, '=') + 1) FROM pg_db_role_setting, unnest(setconfig) AS setting
         WHERE lower(split_part(setting, '=', 1)) = '{name}'
         AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
         AND setrole IN (0, (SELECT oid FROM pg_roles WHERE rolname = session_user))
         ORDER BY setrole <> 0, setdatabase <> 0"
    ))?;
    match altered.pop() {
        Some(value) => Ok(Some(value)),
        None => server_setting(session, name),
    }
}

/// From its command line, as containers often set it, or else from its files.
fn server_setting(session: &mut Transaction, name: &str) -> Result<Option<String>> {
    if session.holds("has_function_privilege('pg_read_file(text, bigint, bigint, boolean)', 'EXECUTE')")? {
        let command = session.texts("SELECT coalesce(pg_read_file('postmaster.opts', 0, 65536, true), '')")?.concat();
        // Each argument is in double quotes.
        if let Some(value) = among_arguments(command.split('"'), name) {
            return Ok(Some(value));
        }
    }
    let may_read_files = "has_table_privilege('pg_file_settings', 'SELECT') AND has_function_privilege('pg_show_all_file_settings()', 'EXECUTE')";
    if !session.holds(may_read_files)? {
        return Ok(None);
    }
    let in_files =
        format!("SELECT setting FROM pg_file_settings WHERE lower(name) = '{name}' AND error IS NULL ORDER BY seqno");
    Ok(session.texts(&in_files)?.pop())
}

/// The value of the last `-c NAME=VALUE` or `--NAME=VALUE`.
fn among_arguments<'a>(arguments: impl DoubleEndedIterator<Item = &'a str>, name: &str) -> Option<String> {
    arguments.rev().find_map(|argument| {
        let (key, value) = argument.trim_start_matches("-c").trim_start_matches("--").split_once('=')?;
        key.eq_ignore_ascii_case(name).then(|| value.to_owned())
    })
}
