use std::borrow::Cow;
use std::num::IntErrorKind;

use bigdecimal::RoundingMode;

use crate::expr::arithmetic::{overflow, real, whole};
use crate::expr::exception::{Exception, Kind, Raised};
use crate::expr::function::{Function, declare};
use crate::expr::machine::Machine;
use crate::expr::object::{Object, Outcome};
use crate::expr::tree::{Op, Operator};
use crate::text::number::Number;

pub const FUNCTIONS: &[Function] = &[
    declare(
        "int(value=0, base=...)",
        "An integer; decimals are cut.",
        &[("int(' 042')", "42"), ("int('ff', 16)", "255")],
        |m, a| match a[1].given().map(Object::int).transpose()? {
            None => m.to_int(a[0]).map(Object::Int),
            Some(base @ 2..=36) => read_int(m, a[0].str()?, base as u32).map(Object::Int),
            Some(_) => Kind::ValueError.raise("the base must be from 2 to 36"),
        },
    ),
    declare("float(value=0)", "A float.", &[("float('2e1')", "20.0")], |m, a| to_float(m, a[0]).map(Object::Float)),
    declare("Decimal(value)", "An exact decimal.", &[("str(Decimal('0.10') * 3)", "'0.30'")], |m, a| {
        m.decimal(&Number::parse(m.to_str(a[0])?).ok_or_else(|| unreadable(m, a[0], "a number"))?.to_big())
    }),
    declare(
        "round(number, ndigits=None)",
        "The nearest integer, or a float with that many decimals. A tie goes to the even digit.",
        &[("round(2.5)", "2"), ("round(0.125, 2)", "0.12")],
        |m, a| m.round(a[0], a[1]),
    ),
    declare("abs(number)", "Without its sign.", &[("abs(-2)", "2")], |m, a| match a[0] {
        Object::Float(number) => Ok(number.abs().into()),
        Object::Delta(length) => Ok(Object::Delta(length.saturating_abs())),
        other => m.unary(if other.float()? < 0.0 { &Op::Negate } else { &Op::Plus }, other),
    }),
    declare("pow(base, exp)", "`base ** exp`.", &[("pow(2, 3)", "8")], |m, a| m.binary(Operator::Power, a[0], a[1])),
    declare("divmod(a, b)", "Quotient and remainder.", &[("divmod(-7, 2)", "(-4, 1)")], |m, a| {
        m.tuple(&[m.binary(Operator::FloorDivide, a[0], a[1])?, m.binary(Operator::Modulo, a[0], a[1])?])
    }),
    declare("hex(number)", "In hexadecimal.", &[("hex(255)", "'0xff'")], |m, a| m.format(a[0], "#x")),
    declare("bin(number)", "In binary.", &[("bin(5)", "'0b101'")], |m, a| m.format(a[0], "#b")),
    declare("float.is_integer(self)", "Whether it has no decimals.", &[("(2.0).is_integer()", "True")], |_, a| {
        Ok((a[0].float()?.fract() == 0.0).into())
    }),
    declare("pd.isna(value)", "Whether it is `None` or NaN. Also `pd.isnull`.", &[("pd.isna('')", "False")], |_, a| {
        Ok((a[0].is_none() || a[0].as_float().is_some_and(f64::is_nan)).into())
    }),
    declare("math.pi", "π.", &[("round(math.pi, 2)", "3.14")], |_, _| Ok(std::f64::consts::PI.into())),
    declare("math.e", "Euler's number.", &[("round(math.e, 2)", "2.72")], |_, _| Ok(std::f64::consts::E.into())),
    declare("math.inf", "Infinity.", &[("math.inf", "inf")], |_, _| Ok(f64::INFINITY.into())),
    declare("math.nan", "Not a number: a missing cell.", &[("str(math.nan)", "'nan'")], |_, _| Ok(f64::NAN.into())),
    declare("math.isnan(x)", "Whether it is NaN, or a missing cell.", &[("math.isnan(None)", "True")], |_, a| {
        Ok((a[0].is_none() || a[0].float()?.is_nan()).into())
    }),
    declare("math.isinf(x)", "Whether it is infinite.", &[("math.isinf(1)", "False")], |_, a| {
        Ok(a[0].float()?.is_infinite().into())
    }),
    declare("math.isfinite(x)", "Neither infinite nor NaN.", &[("math.isfinite(1)", "True")], |_, a| {
        Ok(a[0].float()?.is_finite().into())
    }),
    declare(
        "math.isclose(a, b, rel_tol=..., abs_tol=0)",
        "Nearly equal.",
        &[("math.isclose(.1 + .2, .3)", "True")],
        |_, a| {
            let (x, y, share) = (a[0].float()?, a[1].float()?, a[2].given().map_or(Ok(1e-9), Object::float)?);
            let tolerance = (share * x.abs().max(y.abs())).max(a[3].float()?);
            Ok((x == y || ((x - y).is_finite() && (x - y).abs() <= tolerance)).into())
        },
    ),
    declare("math.floor(x)", "Rounds down.", &[("math.floor(-1.5)", "-2")], |_, a| integral(a[0], f64::floor)),
    declare("math.ceil(x)", "Rounds up.", &[("math.ceil(1.5)", "2")], |_, a| integral(a[0], f64::ceil)),
    declare("math.trunc(x)", "Rounds towards zero.", &[("math.trunc(-1.5)", "-1")], |_, a| integral(a[0], f64::trunc)),
    declare("math.fabs(x)", "Without its sign.", &[("math.fabs(-1)", "1.0")], |_, a| of_one(a, f64::abs)),
    declare("math.sqrt(x)", "Square root.", &[("math.sqrt(4)", "2.0")], |_, a| of_one(a, f64::sqrt)),
    declare("math.exp(x)", "Exponential.", &[("math.exp(0)", "1.0")], |_, a| of_one(a, f64::exp)),
    declare("math.pow(x, y)", "Power, as a float.", &[("math.pow(2, 3)", "8.0")], |_, a| of_two(a, f64::powf)),
    declare("math.log(x, base=...)", "Logarithm, natural by default.", &[("math.log(8, 2)", "3.0")], |m, a| {
        let result = logarithm(a[0], f64::ln)?;
        a[1].given().map_or(Ok(result), |base| m.binary(Operator::Divide, result, logarithm(base, f64::ln)?))
    }),
    declare("math.log2(x)", "Logarithm in base 2.", &[("math.log2(8)", "3.0")], |_, a| logarithm(a[0], f64::log2)),
    declare("math.log10(x)", "Logarithm in base 10.", &[("math.log10(100)", "2.0")], |_, a| {
        logarithm(a[0], f64::log10)
    }),
    declare("math.sin(x)", "Sine.", &[("math.sin(0)", "0.0")], |_, a| of_one(a, f64::sin)),
    declare("math.cos(x)", "Cosine.", &[("math.cos(0)", "1.0")], |_, a| of_one(a, f64::cos)),
    declare("math.tan(x)", "Tangent.", &[("math.tan(0)", "0.0")], |_, a| of_one(a, f64::tan)),
    declare("math.tanh(x)", "Hyperbolic tangent.", &[("math.tanh(0)", "0.0")], |_, a| of_one(a, f64::tanh)),
    declare("math.asin(x)", "Arc sine.", &[("math.asin(0)", "0.0")], |_, a| of_one(a, f64::asin)),
    declare("math.acos(x)", "Arc cosine.", &[("math.acos(1)", "0.0")], |_, a| of_one(a, f64::acos)),
    declare("math.atan(x)", "Arc tangent.", &[("math.atan(0)", "0.0")], |_, a| of_one(a, f64::atan)),
    declare("math.atan2(y, x)", "The angle of a point.", &[("math.atan2(0, 1)", "0.0")], |_, a| of_two(a, f64::atan2)),
    declare("math.hypot(x, y)", "The distance to a point.", &[("math.hypot(3, 4)", "5.0")], |_, a| {
        of_two(a, f64::hypot)
    }),
    declare("math.radians(x)", "From degrees.", &[("math.radians(0)", "0.0")], |_, a| of_one(a, f64::to_radians)),
    declare("math.degrees(x)", "From radians.", &[("math.degrees(math.pi)", "180.0")], |_, a| {
        of_one(a, f64::to_degrees)
    }),
    declare("math.prod(items)", "The product.", &[("math.prod([2, 3])", "6")], |m, a| {
        m.iterate(a[0])?.iter().try_fold(Object::Int(1), |product, item| m.binary(Operator::Multiply, product, *item))
    }),
];

fn of_one<'a>(a: &[Object<'a>], function: fn(f64) -> f64) -> Outcome<'a> {
    let x = a[0].float()?;
    real(function(x), &[x]).map(Object::Float)
}

fn of_two<'a>(a: &[Object<'a>], function: fn(f64, f64) -> f64) -> Outcome<'a> {
    let (x, y) = (a[0].float()?, a[1].float()?);
    real(function(x, y), &[x, y]).map(Object::Float)
}

fn logarithm<'a>(x: Object<'a>, function: fn(f64) -> f64) -> Outcome<'a> {
    if x.float()? == 0.0 { Kind::ValueError.raise("zero has no logarithm") } else { of_one(&[x], function) }
}

fn integral<'a>(number: Object<'a>, rounding: fn(f64) -> f64) -> Outcome<'a> {
    number.as_int().map_or_else(|| whole(rounding(number.float()?)), Ok).map(Object::Int)
}

/// Without outer spaces, and without the underscores that Python allows between digits.
#[inline]
fn digits(text: &str, base: u32) -> Cow<'_, str> {
    let text = text.trim();
    let joins_digits = |(at, _)| {
        text[..at].ends_with(|it: char| it.is_digit(base)) && text[at + 1..].starts_with(|it: char| it.is_digit(base))
    };
    if text.contains('_') && text.match_indices('_').all(joins_digits) {
        text.replace('_', "").into()
    } else {
        text.into()
    }
}

/// Python's `int` of text.
#[inline]
pub fn parse_int(text: &str) -> Option<i64> {
    text.parse().or_else(|_| digits(text, 10).parse()).ok()
}

/// Python's `float` of text.
#[inline]
pub fn parse_float(text: &str) -> Option<f64> {
    text.parse().or_else(|_| digits(text, 10).parse()).ok()
}

fn read_int<'a>(m: &Machine<'a>, text: &'a str, base: u32) -> Raised<i64> {
    let written = digits(text, base);
    i64::from_str_radix(written.strip_prefix("0x").filter(|_| base == 16).unwrap_or(&written), base).map_err(|error| {
        match error.kind() {
            IntErrorKind::PosOverflow | IntErrorKind::NegOverflow => overflow(),
            _ => unreadable(m, text.into(), "an integer"),
        }
    })
}

#[inline]
pub fn to_float<'a>(m: &Machine<'a>, value: Object<'a>) -> Raised<f64> {
    match value {
        Object::Str(text) => parse_float(text).ok_or_else(|| unreadable(m, value, "a number")),
        other => other.float(),
    }
}

#[cold]
fn unreadable<'a>(m: &Machine<'a>, text: Object<'a>, wanted: &str) -> Box<Exception> {
    let with_comma = text.str().is_ok_and(|text| text.contains(',') && parse_float(&text.replace(',', "")).is_some());
    let advice = if with_comma { " (a comma may mark decimals or thousands: `.replace` it first)" } else { "" };
    Kind::ValueError.of(format!("{} is not {wanted}{advice}", m.shown(text)))
}

impl<'a> Machine<'a> {
    #[inline]
    pub fn to_int(&self, value: Object<'a>) -> Raised<i64> {
        match value {
            Object::Str(text) => text.parse().or_else(|_| read_int(self, text, 10)),
            Object::Decimal(digits) => read_int(self, digits.split('.').next().unwrap_or_default(), 10),
            other => integral(other, f64::trunc)?.int(),
        }
    }

    pub fn round(&self, number: Object<'a>, decimals: Object<'a>) -> Outcome<'a> {
        let places = decimals.given().map(Object::int).transpose()?.map(|places| places.clamp(-400, 400));
        match (number, places) {
            (Object::Float(number), None) => whole(number.round_ties_even()).map(Object::Int),
            (Object::Float(number), Some(places)) => Ok(round_float(number, places).into()),
            (Object::Int(_) | Object::Bool(_), None | Some(0..)) => number.int().map(Object::Int),
            _ => {
                let exact = number.as_decimal().ok_or_else(|| number.is_not("a number"))?;
                let rounded = self.decimal(&exact.with_scale_round(places.unwrap_or(0), RoundingMode::HalfEven))?;
                let stays_decimal = matches!(number, Object::Decimal(_)) && places.is_some();
                if stays_decimal { Ok(rounded) } else { self.to_int(rounded).map(Object::Int) }
            }
        }
    }
}

pub fn round_float(number: f64, places: i64) -> f64 {
    if (0..=9).contains(&places) {
        let scale = 10_u32.pow(places as u32) as f64;
        let (scaled, nearest) = (number * scale, (number * scale).round_ties_even());
        // Near a tie, the multiplication's own rounding could tip the result.
        if scaled.abs() < 1e9 && (scaled - nearest).abs() < 0.499_999 {
            return nearest / scale;
        } else if scaled.abs() < 1e9 {
            // The fused product is exact, so its sign tells on which side of the tie the number lies.
            let tie = scaled.floor() + 0.5;
            let beyond = number.mul_add(scale, -tie);
            return (if beyond == 0.0 { tie.round_ties_even() } else { tie + 0.5_f64.copysign(beyond) } / scale)
                .copysign(number);
        }
    }
    let exact = bigdecimal::BigDecimal::try_from(number).ok();
    let rounded = exact.map(|exact| exact.with_scale_round(places, RoundingMode::HalfEven).to_plain_string());
    rounded.and_then(|digits| digits.parse::<f64>().ok()).map_or(number, |rounded| rounded.copysign(number))
}
