//! Notes, warnings and errors on standard error: as text for people, or as one JSON object a line.

use std::io::{IsTerminal, Write};
use std::sync::OnceLock;

use serde_json::{Map, Value as Json, json};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::error::{Diagnostic, Severity};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

static FORMAT: OnceLock<LogFormat> = OnceLock::new();

pub fn is_json() -> bool {
    FORMAT.get() == Some(&LogFormat::Json)
}

pub fn is_for_a_terminal() -> bool {
    !is_json() && std::io::stderr().is_terminal()
}

pub fn install(format: LogFormat) {
    FORMAT.get_or_init(|| format);
    // Only our own events: a library's may hold a URL with its password, or a cell.
    let ours =
        Targets::new().with_target("matchbook", if format == LogFormat::Json { Level::DEBUG } else { Level::INFO });
    let _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(format.with_filter(ours)));
}

pub fn diagnostic(diagnostic: &Diagnostic) {
    if !is_json() {
        return write_line(&diagnostic.render(is_for_a_terminal() && std::env::var_os("NO_COLOR").is_none()));
    }
    let place = diagnostic.span.as_ref();
    let fields = json!({"file": place.map(|span| &span.file.name), "line": place.map(|span| span.line()), "hint": diagnostic.hint});
    match diagnostic.severity {
        Severity::Error => tracing::error!(fields = %fields, "{}", diagnostic.message),
        Severity::Warning => tracing::warn!(fields = %fields, "{}", diagnostic.message),
    }
}

fn write_line(line: &str) {
    super::progress::suspend(|| _ = std::io::stderr().write_all(format!("{line}\n").as_bytes()));
}

impl<S: Subscriber> Layer<S> for LogFormat {
    fn on_event(&self, event: &Event, _: Context<S>) {
        let level = *event.metadata().level();
        let mut line = Map::new();
        line.insert("time".into(), format!("{:.3}", jiff::Timestamp::now()).into());
        line.insert("level".into(), level.as_str().to_lowercase().into());
        event.record(&mut |field: &tracing::field::Field, value: &dyn std::fmt::Debug| {
            let text = format!("{value:?}");
            // tracing's field names are fixed at compile time, and a recipe's `log_fields` are not.
            match serde_json::from_str(&text) {
                Ok(Json::Object(fields)) if field.name() == "fields" => {
                    fields.into_iter().for_each(|(key, value)| _ = line.entry(key).or_insert(value))
                }
                _ => _ = line.insert(field.name().into(), text.into()),
            }
        });
        if *self == LogFormat::Json {
            return write_line(&Json::Object(line).to_string());
        }
        let label = match level {
            Level::ERROR => "error",
            Level::WARN => "warning",
            _ => "note",
        };
        let message = line.get("message").and_then(Json::as_str).unwrap_or_default();
        write_line(&format!("{label}: {}", message.replace(char::is_control, " ")));
    }
}
