//! From text to a typed value. Schemas, cleaners and validation options all declare one of these.

use std::convert::identity;
use std::sync::Arc;

use compact_str::CompactString;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::Deserialize;

use super::options::refuse;
use super::sanitise::Sanitise;
use crate::config::{Node, Spanned};
use crate::error::{Context, Error, Result};
use crate::table::{Cell, Column, Value};
use crate::text::date::{DateFormat, DateReader, DateSpelling, DayOrder, Moment};
use crate::text::number::{DecimalMark, Number, in_thousands};
use crate::text::votes::{Vote, Votes};
use crate::text::watch::FormatWatch;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    #[serde(alias = "str", alias = "text", alias = "id")]
    String,
    #[serde(alias = "int")]
    Integer,
    #[serde(alias = "number")]
    Float,
    Decimal,
    #[serde(alias = "bool")]
    Boolean,
    Date,
    Datetime,
    Time,
    /// Read in an `input_unit`, and given in seconds.
    Duration,
}

impl Kind {
    /// The options that this kind takes.
    pub fn keys(self) -> &'static [&'static str] {
        match self {
            Kind::String => &[],
            Kind::Integer => &["thousand_sep", "decimal_sep", "rounding"],
            Kind::Float => &["thousand_sep", "decimal_sep"],
            Kind::Decimal => &["thousand_sep", "decimal_sep", "decimal_places"],
            Kind::Duration => &["thousand_sep", "decimal_sep", "input_unit"],
            Kind::Boolean => &["truthies", "falsies", "true_values", "false_values", "ignore_case"],
            Kind::Date | Kind::Datetime => &["format", "date_format_code", "day_first", "default_tz"],
            Kind::Time => &["format", "time_format"],
        }
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Kind::Integer | Kind::Float | Kind::Decimal | Kind::Duration)
    }

    pub fn is_temporal(self) -> bool {
        matches!(self, Kind::Date | Kind::Datetime | Kind::Time)
    }

    /// A value of this kind, for all but text.
    pub fn example(self) -> Option<Value> {
        match self {
            Kind::String => None,
            Kind::Boolean => Some(true.into()),
            Kind::Date | Kind::Datetime => Some(DateTime::ZERO.into()),
            Kind::Time => Some(DateTime::ZERO.time().into()),
            _ => Some(Value::Int(0)),
        }
    }

    /// With its article, for messages.
    pub fn described(self) -> &'static str {
        ["text", "an integer", "a number", "a number", "a boolean", "a date", "a date and time", "a time", "a number"]
            [self as usize]
    }
}

/// What an option means when it is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leniency {
    /// One standard spelling.
    Standard,
    /// Whatever spelling the column settles.
    Settled,
    /// That, and also rounding, Excel serials and epoch times.
    Cleaning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Rounding {
    Refuse,
    Even,
    Truncate,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Unit {
    Weeks,
    Days,
    Hours,
    Minutes,
    Seconds,
    Milliseconds,
    Microseconds,
    Nanoseconds,
}

#[derive(Deserialize)]
struct Options {
    thousand_sep: Option<String>,
    decimal_sep: Option<String>,
    decimal_places: Option<u8>,
    rounding: Option<Rounding>,
    input_unit: Option<Unit>,
    #[serde(alias = "true_values")]
    truthies: Option<Vec<String>>,
    #[serde(alias = "false_values")]
    falsies: Option<Vec<String>>,
    ignore_case: Option<bool>,
    #[serde(alias = "date_format_code", alias = "time_format")]
    format: Option<Spanned<String>>,
    day_first: Option<bool>,
    default_tz: Option<Spanned<String>>,
}

#[derive(Clone, Debug)]
enum Spelling {
    Plain,
    Separators {
        thousands: String,
        decimal: String,
    },
    /// `None` until the column settles it, as for `Order`.
    Mark(Option<DecimalMark>),
    Order(Option<DayOrder>),
    Format(DateFormat),
    Words(foldhash::HashMap<String, bool>, Sanitise),
}

#[derive(Clone, Debug)]
pub struct Parser {
    pub kind: Kind,
    spelling: Spelling,
    leniency: Leniency,
    rounding: Rounding,
    decimals: Option<usize>,
    /// Nanoseconds in a duration's unit.
    unit: f64,
    zone: Option<TimeZone>,
    /// Shared with its clones.
    pub watch: Arc<FormatWatch>,
}

/// A format that dates are read with.
pub fn date_format(format: &Spanned<String>) -> Result<DateFormat> {
    format.check(|text| DateFormat::for_reading(text))
}

impl Options {
    fn separators(&self, node: &Node, standard: bool) -> Result<Spelling> {
        Ok(match (self.thousand_sep.as_deref(), self.decimal_sep.as_deref()) {
            (_, Some("")) => return Err(refuse(node, "decimal_sep", "is empty")),
            (Some(a), Some(b)) if a == b => return Err(refuse(node, "decimal_sep", "is the same as `thousand_sep`")),
            (None, None | Some(".")) if standard => Spelling::Plain,
            (None, None) => Spelling::Mark(None),
            (None, Some(".")) => Spelling::Mark(Some(DecimalMark::Point)),
            (None, Some(",")) if !standard => Spelling::Mark(Some(DecimalMark::Comma)),
            (thousands, decimal) => Spelling::Separators {
                thousands: thousands.unwrap_or_default().to_owned(),
                decimal: decimal.unwrap_or(if thousands == Some(".") { "," } else { "." }).to_owned(),
            },
        })
    }

    fn words(&self, node: &Node, leniency: Leniency) -> Result<Spelling> {
        let (yes, no, fold) = match leniency {
            Leniency::Standard => ("true True", "false False", Sanitise::None),
            Leniency::Settled => ("t true 1 yes y", "f false 0 no n", Sanitise::Lowercase),
            Leniency::Cleaning => ("true 1 yes y", "false 0 no n", Sanitise::Full),
        };
        let fold = self.ignore_case.map_or(fold, |ignore| if ignore { Sanitise::Lowercase } else { Sanitise::None });
        let mut words = foldhash::HashMap::default();
        for (given, usual, flag) in [(&self.truthies, yes, true), (&self.falsies, no, false)] {
            for word in given.clone().unwrap_or_else(|| usual.split(' ').map(str::to_owned).collect()) {
                // A sign such as `+` has no letter to be compared by.
                let folded = Some(fold.apply(&word, "_")).filter(|folded| !folded.is_empty());
                if words.insert(folded.unwrap_or_else(|| word.clone()), flag) == Some(!flag) {
                    return Err(Error::new(format!("`{word}` is both true and false")).at(&node.span));
                }
            }
        }
        Ok(Spelling::Words(words, fold))
    }
}

impl Parser {
    /// Reads the [`Kind::keys`] of `node`, and leaves its other keys to the caller.
    pub fn read(kind: Kind, node: &Node, leniency: Leniency) -> Result<Parser> {
        let options: Options = node.filtered(|key| kind.keys().contains(&key)).read()?;
        let standard = leniency == Leniency::Standard;
        let spelling = match (kind, &options.format) {
            (Kind::String, _) => Spelling::Plain,
            (Kind::Boolean, _) => options.words(node, leniency)?,
            _ if kind.is_numeric() => options.separators(node, standard)?,
            (_, Some(format)) => Spelling::Format(date_format(format)?),
            (Kind::Time, _) => Spelling::Format(DateFormat::new("%H:%M:%S")?),
            _ if !standard || options.day_first.is_some() => Spelling::Order(
                options.day_first.map(|day| if day { DayOrder::DayFirst } else { DayOrder::MonthFirst }),
            ),
            (Kind::Date, _) => Spelling::Format(DateFormat::new("%Y-%m-%d")?),
            _ => Spelling::Format(DateFormat::new("%Y-%m-%d %H:%M:%S")?),
        };
        if kind == Kind::Duration && options.input_unit.is_none() {
            return Err(refuse(node, "input_unit", "is missing"));
        }
        let zone = options.default_tz.map(|name| name.check(|name| TimeZone::get(name).context("`default_tz`")));
        Ok(Parser {
            kind,
            spelling,
            leniency,
            rounding: options.rounding.unwrap_or(if leniency == Leniency::Cleaning {
                Rounding::Even
            } else {
                Rounding::Refuse
            }),
            decimals: options.decimal_places.map(usize::from).or((leniency == Leniency::Cleaning).then_some(2)),
            unit: options
                .input_unit
                .map_or(1e9, |unit| [6048e11, 864e11, 36e11, 6e10, 1e9, 1e6, 1e3, 1.0][unit as usize]),
            zone: zone.transpose()?,
            watch: Arc::default(),
        })
    }

    /// Takes any cell as its text.
    pub fn text() -> Parser {
        let (spelling, leniency, rounding) = (Spelling::Plain, Leniency::Standard, Rounding::Refuse);
        Parser {
            kind: Kind::String,
            spelling,
            leniency,
            rounding,
            decimals: None,
            unit: 1.0,
            zone: None,
            watch: Arc::default(),
        }
    }

    /// Whether the column has yet to settle day against month, or the decimal mark.
    pub fn is_unsettled(&self) -> bool {
        matches!(self.spelling, Spelling::Mark(None) | Spelling::Order(None))
    }

    pub fn votes(&self, column: &Column) -> Votes {
        let vote = |cell| match (cell, &self.spelling) {
            (Cell::Text(text), Spelling::Mark(_)) => DecimalMark::vote(text),
            (Cell::Text(text), _) => self.dates().vote(text),
            _ => Vote::Indifferent,
        };
        column.cells().map(vote).collect()
    }

    pub fn settle(&mut self, votes: &Votes) -> Result<()> {
        match &mut self.spelling {
            Spelling::Mark(mark @ None) => {
                *mark = Some(
                    DecimalMark::settle(votes).map_err(|error| error.hint("set `decimal_sep` or `thousand_sep`"))?,
                );
            }
            Spelling::Order(order @ None) => {
                *order = Some(DayOrder::settle(votes).map_err(|error| error.hint("set `day_first` or `format`"))?);
            }
            _ => {}
        }
        Ok(())
    }

    /// `None` if the cell is not of this kind.
    #[inline]
    pub fn parse(&self, cell: Cell) -> Option<Value> {
        match (cell, self.kind) {
            (Cell::Null, _) => Some(Value::Null),
            (_, Kind::String) => Some(cell.to_text().as_ref().into()),
            (Cell::Text(text), _) => self.parse_text(text, identity),
            (Cell::Other(flag @ Value::Bool(_)), Kind::Boolean) | (Cell::Other(flag @ Value::Time(_)), Kind::Time) => {
                Some(flag.clone())
            }
            (Cell::Other(Value::Date(day)), kind) if kind.is_temporal() => {
                self.moment(DateTime::from(*day).into(), identity)
            }
            (Cell::Other(Value::DateTime(moment)), kind) if kind.is_temporal() => {
                self.moment((*moment).into(), identity)
            }
            (Cell::Other(value), kind) if kind.is_numeric() => {
                self.number(Number::parse(&value.to_string())?, identity)
            }
            (Cell::Other(value), _) => self.parse_text(&value.to_string(), identity),
        }
    }

    /// The typed column, and the rows that are not of this kind: those keep their cell.
    pub fn parse_column(&self, column: &Column, is_null: impl Fn(&str) -> bool) -> (Column, Vec<u32>) {
        if let (Kind::String, Column::Text(texts)) = (self.kind, column) {
            if !texts.iter().flatten().any(&is_null) {
                return (column.clone(), Vec::new());
            }
            let rows = texts.iter().zip(0..).map(|(text, row)| if text.is_some_and(&is_null) { u32::MAX } else { row });
            return (column.take(&rows.collect::<Vec<_>>()), Vec::new());
        }
        let mut values = Vec::with_capacity(column.len());
        let mut failing = Vec::new();
        for row in 0..column.len() {
            let cell = column.cell(row);
            let parsed = match cell {
                Cell::Text(text) if is_null(text) => {
                    values.push(Value::Null);
                    continue;
                }
                Cell::Text(text) if self.kind != Kind::String => self.parse_text(text, |value| values.push(value)),
                _ => self.parse(cell).map(|value| values.push(value)),
            };
            if parsed.is_none() {
                failing.push(row as u32);
                values.push(cell.to_value());
            }
        }
        (Column::of_values(values), failing)
    }

    /// `take` gets the value where it is made, since passing it back through each call costs more than parsing it.
    #[inline(always)]
    fn parse_text<T>(&self, text: &str, take: impl FnOnce(Value) -> T) -> Option<T> {
        match &self.spelling {
            Spelling::Plain => self.number(Number::parse(text)?, take),
            Spelling::Mark(mark) => {
                self.number(self.watch.number(text, mark.unwrap_or(DecimalMark::Point).parse(text))?, take)
            }
            Spelling::Separators { thousands, decimal } => {
                self.number(self.watch.number(text, self.separated(text, thousands, decimal))?, take)
            }
            Spelling::Words(words, Sanitise::None) => words.get(text).map(|flag| take(Value::Bool(*flag))),
            Spelling::Words(words, fold) => {
                words.get(text).or_else(|| words.get(&fold.apply(text, "_"))).map(|flag| take(Value::Bool(*flag)))
            }
            Spelling::Format(format) => self.moment(self.watch.parse(format, text.trim())?, take),
            Spelling::Order(order) => {
                self.moment(self.dates().with_order(order.unwrap_or(DayOrder::DayFirst)).read(text)?, take)
            }
        }
    }

    /// A century is never guessed: a year of two digits needs a declared format.
    fn dates(&self) -> DateReader {
        match self.leniency {
            Leniency::Cleaning => DateReader::new(&[DateSpelling::Written, DateSpelling::Serial]),
            _ => DateReader::WRITTEN,
        }
    }

    fn separated(&self, text: &str, thousands: &str, decimal: &str) -> Option<Number> {
        let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
        if self.leniency != Leniency::Standard && !thousands.is_empty() {
            in_thousands(whole.trim().trim_start_matches(['+', '-']).split(thousands)).then_some(())?;
        }
        let mut plain: CompactString = whole.split(thousands).collect();
        plain.extend([if whole.len() < text.len() { "." } else { "" }, fraction]);
        Number::parse(&plain)
    }

    #[inline(always)]
    fn number<T>(&self, number: Number, take: impl FnOnce(Value) -> T) -> Option<T> {
        let float = match self.kind {
            Kind::Integer => {
                let whole = if self.rounding == Rounding::Even { number.round(0) } else { number.truncate() };
                let fits = self.rounding != Rounding::Refuse || whole == number;
                return match whole.to_i64() {
                    _ if !fits => None,
                    Some(small) => Some(take(Value::Int(small))),
                    None => Some(take(whole.to_big().into())),
                };
            }
            Kind::Decimal => {
                let exact = self.decimals.map_or_else(|| number.to_big(), |decimals| number.round(decimals).to_big());
                return Some(take(exact.into()));
            }
            Kind::Duration => number.to_f64() * self.unit / 1e9,
            _ => number.to_f64(),
        };
        float.is_finite().then(|| take(Value::Float(float)))
    }

    #[inline(always)]
    fn moment<T>(&self, moment: Moment, take: impl FnOnce(Value) -> T) -> Option<T> {
        Some(match (self.kind, &self.zone) {
            (Kind::Time, _) => take(moment.utc().time().into()),
            (Kind::Date, _) => take(moment.local.date().into()),
            (_, Some(zone)) if moment.offset.is_none() => {
                take(TimeZone::UTC.to_datetime(zone.to_timestamp(moment.local).ok()?).into())
            }
            _ => take(moment.utc().into()),
        })
    }
}
