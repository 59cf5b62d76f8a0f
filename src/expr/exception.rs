//! What interrupts an evaluation: Python's exceptions, our limits, and the jumps of a loop.

use std::ops::Range;

use crate::error::{Error, ErrorKind, Result};

pub type Raised<T> = Result<T, Box<Exception>>;

#[derive(Debug)]
pub struct Exception {
    pub kind: Kind,
    pub message: String,
    /// The innermost part of the expression that failed.
    pub range: Option<Range<usize>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Exception,
    ArithmeticError,
    AssertionError,
    AttributeError,
    IndexError,
    KeyError,
    LookupError,
    NameError,
    OverflowError,
    StopIteration,
    TypeError,
    ValueError,
    ZeroDivisionError,
    /// No `except` catches this one, nor those below.
    Limit,
    Break,
    Continue,
    /// A generator has gone as far as its consumer needs.
    Enough,
}

const CLASSES: &[(&str, Kind)] = &[
    ("Exception", Kind::Exception),
    ("ValueError", Kind::ValueError),
    ("TypeError", Kind::TypeError),
    ("KeyError", Kind::KeyError),
    ("IndexError", Kind::IndexError),
    ("LookupError", Kind::LookupError),
    ("AttributeError", Kind::AttributeError),
    ("NameError", Kind::NameError),
    ("ZeroDivisionError", Kind::ZeroDivisionError),
    ("OverflowError", Kind::OverflowError),
    ("ArithmeticError", Kind::ArithmeticError),
    ("AssertionError", Kind::AssertionError),
    ("StopIteration", Kind::StopIteration),
    ("BaseException", Kind::Exception),
    ("UnicodeError", Kind::ValueError),
    ("json.JSONDecodeError", Kind::ValueError),
    ("re.error", Kind::ValueError),
];

impl Kind {
    pub fn named(name: &str) -> Result<Kind> {
        let found = CLASSES.iter().find(|(known, _)| *known == name).map(|(_, kind)| *kind);
        found.ok_or_else(|| Error::unknown("exception", name, CLASSES.iter().map(|(known, _)| known)))
    }

    pub fn catches(self, raised: Kind) -> bool {
        match self {
            Kind::Exception => !matches!(raised, Kind::Limit | Kind::Break | Kind::Continue | Kind::Enough),
            Kind::LookupError => matches!(raised, Kind::LookupError | Kind::IndexError | Kind::KeyError),
            Kind::ArithmeticError => {
                matches!(raised, Kind::ArithmeticError | Kind::OverflowError | Kind::ZeroDivisionError)
            }
            _ => self == raised,
        }
    }

    #[cold]
    pub fn of(self, message: impl Into<String>) -> Box<Exception> {
        Box::new(Exception { kind: self, message: message.into(), range: None })
    }

    #[cold]
    pub fn raise<T>(self, message: impl Into<String>) -> Raised<T> {
        Err(self.of(message))
    }
}

/// A bad pattern, template or date format, or a search past its limit.
impl From<Error> for Box<Exception> {
    fn from(error: Error) -> Self {
        if error.kind == ErrorKind::TooLarge { Kind::Limit } else { Kind::ValueError }.of(error.message())
    }
}
