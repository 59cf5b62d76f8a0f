//! One error type for the whole product: what went wrong, where, and what to try.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::Serialize;

/// A result whose error is by default ours.
/// Each quotes its file, which takes time, so one mistake repeated in a huge list must not be shown for every item.
const MOST_DIAGNOSTICS: usize = 100;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A file that the user wrote, kept so that a diagnostic can quote it.
#[derive(Debug, Default, PartialEq)]
pub struct SourceFile {
    /// Its path in the workspace.
    pub name: String,
    /// All of it.
    pub text: String,
}

/// A byte range of a source file. The default span points nowhere.
#[derive(Clone, Default, PartialEq)]
pub struct Span {
    /// The file.
    pub file: Arc<SourceFile>,
    /// The bytes of its text.
    pub range: Range<usize>,
}

impl Span {
    /// Counted from 1.
    pub fn line(&self) -> usize {
        let before = self.file.text.get(..self.range.start).unwrap_or_default();
        before.matches('\n').count() + 1
    }

    /// What is written there.
    pub fn text(&self) -> &str {
        self.file.text.get(self.range.clone()).unwrap_or_default()
    }

    /// Narrows to `part` of `value`, the string written here, unless YAML escapes have moved it.
    #[doc(hidden)]
    pub fn within(&self, value: &str, part: Range<usize>) -> Span {
        match self.text().find(value) {
            Some(offset) if value.get(part.clone()).is_some() => {
                let start = self.range.start + offset;
                Span { file: self.file.clone(), range: start + part.start..start + part.end }
            }
            _ => self.clone(),
        }
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.file.name, self.line())
    }
}

/// Whether a [`Diagnostic`] stops a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It does not.
    Warning,
    /// It does.
    Error,
}

/// One message. The terminal, the API and the editor all render this value.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    /// Whether it stops a run.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// Where, if in a file that the user wrote.
    pub span: Option<Span>,
    /// What to try.
    pub hint: Option<String>,
}

impl Diagnostic {
    /// A warning about that place.
    pub fn warning(message: impl Into<String>, span: &Span) -> Self {
        Diagnostic { severity: Severity::Warning, message: message.into(), span: Some(span.clone()), hint: None }
    }

    /// As the terminal shows it, with the line quoted and its secrets starred out.
    pub fn render(&self, colour: bool) -> String {
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let mut group = annotate_snippets::Group::with_title(level.primary_title(&self.message));
        let text = self.span.as_ref().map(|span| without_secrets(&span.file.text)).unwrap_or_default();
        if let Some(span) = self.span.as_ref().filter(|_| !text.is_empty()) {
            let end = span.range.start + span.text().lines().next().map_or(0, str::len);
            let mark = AnnotationKind::Primary.span(span.range.start..end).label(self.hint.as_deref());
            group = group.element(Snippet::source(&*text).path(&span.file.name).annotation(mark));
        } else if let Some(hint) = &self.hint {
            group = group.element(Level::HELP.message(hint));
        }
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

/// Stars out passwords, keys and salts, byte for byte, so that a quoted line is safe in a log.
pub(crate) fn without_secrets(yaml: &str) -> Cow<'_, str> {
    const SECRET: &str = r#"(?i:://[^/@\s:]*:|(?:password|secret|api_key|access_key|token|webhook|salt|random_string)["']?(?::[ \t]*|=))(?<value>"[^"\n]*"|'[^'\n]*'|[^,}\n]*@|[^,}\n]+)"#;
    let Ok(secret) = regex::Regex::new(SECRET) else { return Cow::Borrowed("") };
    secret.replace_all(yaml, |found: &regex::Captures| {
        let (whole, value) = (&found[0], &found["value"]);
        let is_port = whole.starts_with("://") && !value.ends_with('@');
        match is_port || value.contains("${") {
            true => whole.to_owned(),
            false => whole[..whole.len() - value.len()].to_owned() + &"*".repeat(value.len()),
        }
    })
}

/// Decides the exit status and the HTTP status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Bad configuration, input or connection.
    Invalid,
    /// The data was read, and failed its checks.
    Rejected,
    /// No such name or file.
    NotFound,
    /// Someone else holds or has changed the thing.
    Conflict,
    /// The caller's role does not allow it.
    Forbidden,
    /// Past a stated limit.
    TooLarge,
    /// A disk or a service failed; the same request may work later.
    Unavailable,
    /// The user stopped the run.
    Stopped,
}

/// One or more diagnostics, so that all the mistakes of a recipe are reported together.
#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    /// What sort of failure it is.
    pub kind: ErrorKind,
    /// At least one.
    pub diagnostics: Vec<Diagnostic>,
}

impl Error {
    /// An error of the kind [`ErrorKind::Invalid`].
    pub fn new(message: impl fmt::Display) -> Self {
        Self::of(ErrorKind::Invalid, message)
    }

    /// An error of another kind.
    pub fn of(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let diagnostic = Diagnostic { severity: Severity::Error, message: message.to_string(), span: None, hint: None };
        Error { kind, diagnostics: vec![diagnostic] }
    }

    /// "no `what` named `name`", with the nearest known name as a hint.
    pub fn unknown<S: AsRef<str>>(what: &str, name: &str, known: impl IntoIterator<Item = S>) -> Self {
        let known: Vec<S> = known.into_iter().collect();
        let error = Error::of(ErrorKind::NotFound, format!("no {what} named `{name}`"));
        match closest(name, known.iter().map(AsRef::as_ref)) {
            Some(near) => error.hint(format!("did you mean `{near}`?")),
            None if known.is_empty() => error,
            None => {
                let shown: Vec<String> = known.iter().take(12).map(|name| format!("`{}`", name.as_ref())).collect();
                error.hint(format!("there are {}{}", shown.join(", "), if known.len() > 12 { " and more" } else { "" }))
            }
        }
    }

    /// Places the diagnostics that have no place yet, so the innermost span wins.
    pub fn at(mut self, span: &Span) -> Self {
        for diagnostic in self.diagnostics.iter_mut().filter(|_| !span.file.text.is_empty()) {
            diagnostic.span.get_or_insert_with(|| span.clone());
        }
        self
    }

    /// Says what to try about the last diagnostic.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        if let Some(diagnostic) = self.diagnostics.last_mut() {
            diagnostic.hint = Some(hint.into());
        }
        self
    }

    /// Puts "`context`: " before each message.
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        for diagnostic in &mut self.diagnostics {
            diagnostic.message = format!("{context}: {}", diagnostic.message);
        }
        self
    }

    /// Every value, or else the errors: all of them, but for those that follow a limit or are too many to read.
    pub fn all<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
        let (mut values, mut failure) = (Vec::new(), None::<Error>);
        for result in results {
            let is_past_limit = result.as_ref().is_err_and(|error| error.kind == ErrorKind::TooLarge);
            match (result, &mut failure) {
                (Ok(value), _) => values.push(value),
                (Err(error), Some(first)) => first.diagnostics.extend(error.diagnostics),
                (Err(error), None) => failure = Some(error),
            }
            if is_past_limit || failure.as_ref().is_some_and(|error| error.diagnostics.len() >= MOST_DIAGNOSTICS) {
                break;
            }
        }
        failure.map_or(Ok(values), Err)
    }

    /// The messages alone, on one line.
    pub fn message(&self) -> String {
        self.diagnostics.iter().map(|diagnostic| diagnostic.message.as_str()).collect::<Vec<_>>().join("; ")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let rendered: Vec<String> = self.diagnostics.iter().map(|diagnostic| diagnostic.render(false)).collect();
        out.write_str(&rendered.join("\n\n"))
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind::{
            FileTooLarge, NotFound, PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull,
        };
        let kind = match error.kind() {
            NotFound => ErrorKind::NotFound,
            StorageFull | QuotaExceeded | FileTooLarge | ReadOnlyFilesystem | PermissionDenied => {
                ErrorKind::Unavailable
            }
            _ => ErrorKind::Invalid,
        };
        error.downcast::<Error>().unwrap_or_else(|error| Error::of(kind, error))
    }
}

/// Turns a library's error into ours: `File::open(path).context(path.display())?`.
pub trait Context<T> {
    fn context(self, what: impl fmt::Display) -> Result<T>;
}

impl<T, E: std::error::Error + Send + Sync + 'static> Context<T> for Result<T, E> {
    fn context(self, what: impl fmt::Display) -> Result<T> {
        self.map_err(|error| {
            let error: Box<dyn std::error::Error + Send + Sync> = Box::new(error);
            let ours = error.downcast::<Error>().map(|ours| *ours);
            let io = ours.or_else(|other| other.downcast::<std::io::Error>().map(|io| Error::from(*io)));
            io.unwrap_or_else(Error::new).context(what)
        })
    }
}

/// The known name that `name` is most likely a misspelling of.
pub fn closest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name: String = name.chars().take(200).flat_map(char::to_lowercase).collect();
    let allowed = (name.chars().count() / 3).clamp(1, 4);
    let distances = known.into_iter().map(|known| (strsim::osa_distance(&name, &known.to_lowercase()), known));
    distances.filter(|(distance, _)| *distance <= allowed).min_by_key(|(distance, _)| *distance).map(|(_, known)| known)
}
