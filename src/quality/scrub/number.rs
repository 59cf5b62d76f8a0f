//! What a Number rule accepts, and how it rewrites it.

use serde::Deserialize;

use crate::config::{Node, Spanned};
use crate::error::{Error, Result};
use crate::quality::options::{read_among, refuse};
use crate::text::amount::Amount;
use crate::text::number::{DecimalMark, Number};

/// What Dativa assumes for a bound that is left out. Its documents are JSON, and only those keep its defaults.
const DATIVA_BOUNDS: [i64; 2] = [0, 65535];

#[derive(Deserialize)]
pub struct NumberParams {
    minimum_value: Option<String>,
    maximum_value: Option<String>,
    decimal_places: Option<u8>,
    fix_decimal_places: Option<bool>,
    decimal_sep: Option<String>,
    currency: Option<Spanned<String>>,
    #[serde(default)]
    accounting: bool,
}

pub struct NumberTest {
    minimum: Option<Number>,
    maximum: Option<Number>,
    /// With none, a number keeps those that it has.
    decimals: Option<usize>,
    fixes_decimals: bool,
    pub mark: Option<DecimalMark>,
    currency: Option<&'static str>,
    accounting: bool,
}

impl NumberTest {
    pub fn read(node: &Node, other_keys: &[&[&str]]) -> Result<NumberTest> {
        let params: NumberParams = read_among(node, other_keys)?;
        let is_dativa = node.span.file.name.to_lowercase().ends_with(".json");
        let bound = |key, text: Option<String>, default: i64| match text {
            Some(text) => Number::parse(&text).map(Some).ok_or_else(|| refuse(node, key, "is not a number")),
            None => Ok(is_dativa.then(|| default.into())),
        };
        let minimum = bound("minimum_value", params.minimum_value, DATIVA_BOUNDS[0])?;
        let maximum = bound("maximum_value", params.maximum_value, DATIVA_BOUNDS[1])?;
        if maximum.is_some() && minimum > maximum {
            return Err(refuse(node, "minimum_value", "is above `maximum_value`"));
        }
        let fixes_decimals = params.fix_decimal_places.unwrap_or(true);
        let mark = match params.decimal_sep.as_deref() {
            None => None,
            Some(".") if fixes_decimals => Some(DecimalMark::Point),
            Some(",") if fixes_decimals => Some(DecimalMark::Comma),
            Some(_) => return Err(refuse(node, "decimal_sep", "is `.` or `,`, and needs `fix_decimal_places`")),
        };
        let known = |sign: &String| Amount::currency(sign).map_err(|known| Error::unknown("currency", sign, known));
        let currency = params.currency.map(|sign| sign.check(known)).transpose()?;
        let decimals = params.decimal_places.map(usize::from).or(is_dativa.then_some(0));
        Ok(NumberTest { minimum, maximum, decimals, fixes_decimals, mark, currency, accounting: params.accounting })
    }

    /// Why a cell fails.
    pub fn reason(&self) -> String {
        let range = match (&self.minimum, &self.maximum) {
            (Some(minimum), Some(maximum)) => format!(" from {minimum} to {maximum}"),
            (Some(minimum), None) => format!(" of at least {minimum}"),
            (None, Some(maximum)) => format!(" of at most {maximum}"),
            (None, None) => String::new(),
        };
        let decimals =
            self.decimals.filter(|_| !self.fixes_decimals).map(|decimals| format!(" with {decimals} decimals"));
        format!("not a number{range}{}", decimals.unwrap_or_default())
    }

    /// If a cell that passes may need another spelling, that is put in `rewritten`.
    #[inline]
    pub fn passes(&self, text: &str, rewritten: &mut String) -> bool {
        let bare = self.parse(text);
        let is_bare = bare.is_some() && self.mark.is_none();
        let Some(number) = bare.or_else(|| self.parse_amount(text)).filter(|number| self.is_in_range(number)) else {
            return false;
        };
        match self.decimals {
            None if is_bare => {}
            None => number.write(rewritten),
            Some(decimals) if !self.fixes_decimals => return is_plain(text, decimals),
            Some(decimals) if is_bare && is_plain(text, decimals) && matches!(text.as_bytes(), [b'1'..=b'9', ..]) => {}
            Some(decimals) => number.round(decimals).write(rewritten),
        }
        true
    }

    #[inline]
    fn parse(&self, text: &str) -> Option<Number> {
        if let Some(mark) = self.mark { mark.parse(text) } else { Number::parse(text) }
    }

    fn parse_amount(&self, text: &str) -> Option<Number> {
        let amount = Amount::split(text)?;
        let is_declared = amount.currency.is_none_or(|sign| Some(sign) == self.currency)
            && (self.accounting || !amount.is_accounting);
        self.parse(&amount.number).filter(|_| is_declared)
    }

    #[inline]
    fn is_in_range(&self, number: &Number) -> bool {
        self.minimum.as_ref().is_none_or(|minimum| minimum <= number)
            && self.maximum.as_ref().is_none_or(|maximum| number <= maximum)
    }
}

/// Whether `text` is an optional minus, digits, and exactly that many decimals.
#[inline]
fn is_plain(text: &str, decimals: usize) -> bool {
    let ([b'-', digits @ ..] | digits) = text.as_bytes();
    let whole = digits.iter().take_while(|byte| byte.is_ascii_digit()).count();
    whole > 0
        && match &digits[whole..] {
            [] => decimals == 0,
            [b'.', fraction @ ..] => {
                decimals > 0 && fraction.len() == decimals && fraction.iter().all(u8::is_ascii_digit)
            }
            _ => false,
        }
}
