//! Questions that one cell can answer.

use std::cmp::Ordering;
use std::ops::{Bound, RangeBounds};

use compact_str::CompactString;
use indexmap::IndexSet;
use serde::{Deserialize, Deserializer};

use crate::config::from_node;
use crate::error::Result;
use crate::table::{Cell, Column, Value};
use crate::text::date::iso_date;
use crate::text::number::Number;
use crate::text::pattern::{Anchor, Pattern};

/// A null fails every check but those that are negated.
#[derive(Clone, Debug)]
pub enum Check {
    NotNull,
    /// It has something other than spaces.
    NotBlank,
    /// It has a letter or a digit.
    NotEmpty,
    /// In characters.
    Length {
        bounds: (Bound<usize>, Bound<usize>),
        trim: bool,
    },
    Matches(Pattern, Anchor),
    In(std::sync::Arc<ValueSet>),
    Within(Bound<Operand>, Bound<Operand>),
    /// A date, or text that is one in ISO order.
    Date,
    Not(Box<Check>),
}

impl Check {
    pub fn negated_if(self, negated: bool) -> Check {
        if negated { Check::Not(Box::new(self)) } else { self }
    }

    /// The rows that do not pass.
    pub fn failing(&self, column: &Column) -> Result<Vec<u32>> {
        let mut passes = self.tester();
        let verdicts = column.cells().zip(0..).map(|(cell, row)| Ok((!passes(cell)?).then_some(row)));
        verdicts.filter_map(Result::transpose).collect()
    }

    /// Tests many cells. It fails only where a regular expression backtracks past its limit.
    #[inline]
    pub fn tester(&self) -> impl FnMut(Cell) -> Result<bool> {
        // A matcher takes its scratch space once.
        let mut matcher = match self {
            Check::Matches(pattern, anchor) => Some(pattern.matcher(*anchor)),
            _ => None,
        };
        move |cell| match (&mut matcher, self, cell) {
            (Some(matcher), _, Cell::Text(text)) => matcher.is_match(text),
            (_, Check::Length { bounds, trim: false }, Cell::Text(text)) => Ok(has_length(text, bounds)),
            _ => self.passes(cell),
        }
    }

    #[inline]
    fn passes(&self, cell: Cell) -> Result<bool> {
        Ok(match (self, cell) {
            (Check::Not(check), _) => !check.passes(cell)?,
            (_, Cell::Null) => false,
            (Check::NotBlank, Cell::Text(text)) => !text.trim().is_empty(),
            (Check::NotEmpty, Cell::Text(text)) => text.contains(char::is_alphanumeric),
            (Check::NotNull | Check::NotBlank | Check::NotEmpty, _) => true,
            (Check::Length { bounds, trim }, _) => {
                let text = cell.to_text();
                has_length(if *trim { text.trim() } else { &text }, bounds)
            }
            (Check::Matches(pattern, anchor), _) => pattern.is_match(&cell.to_text(), *anchor)?,
            (Check::In(set), Cell::Text(text)) => set.texts.contains(text),
            (Check::In(set), Cell::Other(value)) => set.values.contains(value),
            (Check::Within(low, high), _) => {
                let holds = |bound: &Bound<Operand>, side| match bound {
                    Bound::Unbounded => true,
                    Bound::Included(limit) => limit.compare(cell).is_some_and(|order| order == side || order.is_eq()),
                    Bound::Excluded(limit) => limit.compare(cell) == Some(side),
                };
                holds(low, Ordering::Greater) && holds(high, Ordering::Less)
            }
            (Check::Date, Cell::Text(text)) => iso_date(text).is_some(),
            (Check::Date, Cell::Other(value)) => matches!(value, Value::Date(_) | Value::DateTime(_)),
        })
    }
}

#[inline]
fn has_length(text: &str, bounds: &(Bound<usize>, Bound<usize>)) -> bool {
    // A character takes one to four bytes, which usually settles it.
    bounds.contains(&text.len()) && bounds.contains(&text.len().div_ceil(4)) || bounds.contains(&text.chars().count())
}

/// A value written in a rule. It takes the type of the cell that it is compared with.
#[derive(Clone, Debug)]
pub struct Operand {
    pub text: String,
    number: Option<Number>,
    /// Every value that the text could be, each of another type.
    readings: Vec<Value>,
}

impl Operand {
    pub fn new(text: String) -> Operand {
        let (number, moment) = (Number::parse(&text), iso_date(&text));
        let exact = number.as_ref().map(|number| number.to_i64().map_or_else(|| number.to_big().into(), Value::Int));
        let readings = [
            exact.into(),
            number.as_ref().map(Number::to_f64).into(),
            moment.map(|moment| moment.date()).into(),
            moment.into(),
            text.parse::<jiff::civil::Time>().ok().filter(|_| text.get(2..3) == Some(":")).into(),
            text.to_lowercase().parse::<bool>().ok().into(),
        ];
        Operand { text, number, readings: readings.into_iter().filter(|value: &Value| !value.is_missing()).collect() }
    }

    /// The operand as a value of the same type as `model`.
    pub fn like(&self, model: &Value) -> Option<&Value> {
        self.readings.iter().find(|reading| match (model, reading) {
            (Value::Int(_) | Value::Decimal(_), Value::Int(_) | Value::Decimal(_)) => true,
            _ => std::mem::discriminant(model) == std::mem::discriminant(reading),
        })
    }

    /// How the cell stands to this operand, if they can be compared.
    pub fn compare(&self, cell: Cell) -> Option<Ordering> {
        match (cell, &self.number) {
            (Cell::Null, _) => None,
            (Cell::Text(text), Some(number)) => Some(Number::parse(text)?.cmp(number)),
            (Cell::Text(text), None) => {
                match self.readings.iter().find(|reading| matches!(reading, Value::DateTime(_))) {
                    Some(moment) => Some(Value::from(iso_date(text)?).cmp(moment)),
                    None => Some(text.cmp(&self.text)),
                }
            }
            (Cell::Other(value), _) => Some(value.cmp(self.like(value)?)),
        }
    }
}

impl<'de> Deserialize<'de> for Operand {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Operand, D::Error> {
        from_node(input, |node| node.read().map(Operand::new))
    }
}

/// Text belongs by its exact spelling, and anything else by its value.
#[derive(Debug, Default)]
pub struct ValueSet {
    pub texts: IndexSet<CompactString, foldhash::fast::RandomState>,
    values: foldhash::HashSet<Value>,
}

impl ValueSet {
    pub fn of(operands: impl IntoIterator<Item = Operand>) -> ValueSet {
        let mut set = ValueSet::default();
        for operand in operands {
            set.texts.insert(operand.text.into());
            set.values.extend(operand.readings);
        }
        set
    }
}
