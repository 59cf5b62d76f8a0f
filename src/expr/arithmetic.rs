//! Operators. Integers have 64 bits, and going past them is an error, never a wrong number.

use bigdecimal::{BigDecimal, Zero};
use jiff::SignedDuration;
use jiff::civil::DateTime;

use super::collections::{Dict, Items};
use super::compare::mismatch;
use super::exception::{Exception, Kind, Raised};
use super::machine::Machine;
use super::object::{Object, Outcome};
use super::tree::{Op, Operator};

pub const SECOND: i64 = 1_000_000;
pub const DAY: i64 = 86_400 * SECOND;

impl<'a> Machine<'a> {
    #[inline]
    pub fn binary(&self, operator: Operator, left: Object<'a>, right: Object<'a>) -> Outcome<'a> {
        match (left, right) {
            (Object::Str(a), Object::Str(b)) if operator == Operator::Add => self.text(|out| {
                out.push_str(a);
                out.push_str(b);
            }),
            (Object::Int(a), Object::Int(b)) => integers(operator, a, b),
            (Object::Float(a), Object::Float(b)) => floats(operator, a, b),
            _ => self.mixed(operator, left, right),
        }
    }

    fn mixed(&self, operator: Operator, left: Object<'a>, right: Object<'a>) -> Outcome<'a> {
        use Object::{Bool, Bytes, Decimal, Float, Int, List, Set, Str, Tuple};
        use Operator::{Add, And, Modulo, Multiply, Or, Subtract, Xor};
        match (operator, left, right) {
            (And, Bool(a), Bool(b)) => Ok(Bool(a & b)),
            (Or, Bool(a), Bool(b)) => Ok(Bool(a | b)),
            (Xor, Bool(a), Bool(b)) => Ok(Bool(a ^ b)),
            (_, Int(_) | Bool(_), Int(_) | Bool(_)) => integers(operator, left.int()?, right.int()?),
            (_, Int(_) | Bool(_) | Decimal(_), Int(_) | Bool(_) | Decimal(_)) => self.decimals(operator, left, right),
            (_, Int(_) | Bool(_) | Float(_) | Decimal(_), Int(_) | Bool(_) | Float(_) | Decimal(_)) => {
                floats(operator, left.float()?, right.float()?)
            }
            (Modulo, Str(template), _) => self.percent_format(template, right),
            (Add, Bytes(a), Bytes(b)) => Ok(Bytes(self.copy(&[a, b].concat())?)),
            (Add, List(_), List(_)) | (Add, Tuple(_), Tuple(_)) => self.chained(left, [left, right].into_iter()),
            (Multiply, sequence @ (Str(_) | List(_) | Tuple(_)), count @ (Int(_) | Bool(_)))
            | (Multiply, count @ (Int(_) | Bool(_)), sequence @ (Str(_) | List(_) | Tuple(_))) => {
                let count = if sequence.is_true() { count.int()?.max(0) as usize } else { 0 };
                match sequence {
                    Str(text) => {
                        self.expect(text.len().saturating_mul(count)).and_then(|()| self.string(&text.repeat(count)))
                    }
                    _ => self.chained(sequence, std::iter::repeat_n(sequence, count)),
                }
            }
            (Or | And | Subtract | Xor, Set(a), Set(b)) => self.sets(operator, a, b),
            (Or, Object::Dict(a), Object::Dict(b)) => {
                self.dict(a.entries().chain(b.entries()).map(Ok)).map(Object::Dict)
            }
            _ => dates(operator, left, right),
        }
    }

    /// The items of all `parts`, in a sequence of the same type as `like`.
    fn chained(&self, like: Object<'a>, parts: impl Iterator<Item = Object<'a>>) -> Outcome<'a> {
        let mut items = Items::default();
        for part in parts {
            items.extend(self, self.iterate(part)?)?;
        }
        if let Object::Tuple(_) = like { Ok(Object::Tuple(items.finish())) } else { self.list(items.finish()) }
    }

    pub fn sets(&self, operator: Operator, left: &Dict<'a>, right: &Dict<'a>) -> Outcome<'a> {
        let result = Dict::new(self)?;
        for item in left.keys().iter().chain(right.keys()) {
            let (in_left, in_right) = (left.get(self, *item)?.is_some(), right.get(self, *item)?.is_some());
            let kept = match operator {
                Operator::And => in_left && in_right,
                Operator::Subtract => !in_right,
                Operator::Xor => in_left != in_right,
                _ => true,
            };
            if kept {
                result.insert(self, *item, Object::None)?;
            }
        }
        Ok(Object::Set(result))
    }

    /// Sums and products are exact; a quotient has Python's 28 digits; the rest go through floats.
    fn decimals(&self, operator: Operator, left: Object<'a>, right: Object<'a>) -> Outcome<'a> {
        let (a, b) = (left.as_decimal().unwrap_or_default(), right.as_decimal().unwrap_or_default());
        let (decimals_a, decimals_b) = (a.fractional_digit_count(), b.fractional_digit_count());
        self.spend(50 + 100 * (left.weight() + right.weight()))?;
        let (result, decimals): (BigDecimal, _) = match operator {
            Operator::Add => (a + b, decimals_a.max(decimals_b)),
            Operator::Subtract => (a - b, decimals_a.max(decimals_b)),
            Operator::Multiply => (a * b, decimals_a + decimals_b),
            Operator::Divide if b.is_zero() => return Err(division_by_zero()),
            Operator::Divide => ((a / b).with_prec(28).normalized(), decimals_a - decimals_b),
            _ => return floats(operator, left.float()?, right.float()?),
        };
        self.decimal(&result.with_scale(decimals.max(result.normalized().fractional_digit_count())))
    }

    pub fn unary(&self, op: &Op, operand: Object<'a>) -> Outcome<'a> {
        match (op, operand) {
            (Op::Invert, _) => Ok(Object::Int(!operand.int()?)),
            (Op::Negate, Object::Float(number)) => Ok(Object::Float(-number)),
            (_, Object::Int(_) | Object::Bool(_) | Object::Float(_) | Object::Decimal(_) | Object::Delta(_)) => {
                self.binary(Operator::Multiply, operand, Object::Int(if let Op::Negate = op { -1 } else { 1 }))
            }
            _ => Err(operand.is_not("a number")),
        }
    }
}

pub fn overflow() -> Box<Exception> {
    Kind::OverflowError.of("the integer is past 64 bits")
}

fn division_by_zero() -> Box<Exception> {
    Kind::ZeroDivisionError.of("division by zero")
}

#[inline]
fn integers<'a>(operator: Operator, a: i64, b: i64) -> Outcome<'a> {
    let inexact_and_negative = || a.wrapping_rem(b) != 0 && (a < 0) != (b < 0);
    let result = match operator {
        Operator::Add => a.checked_add(b),
        Operator::Subtract => a.checked_sub(b),
        Operator::Multiply => a.checked_mul(b),
        Operator::FloorDivide | Operator::Modulo if b == 0 => return Err(division_by_zero()),
        Operator::FloorDivide => a.checked_div(b).map(|quotient| quotient - i64::from(inexact_and_negative())),
        Operator::Modulo => Some(a.wrapping_rem(b) + if inexact_and_negative() { b } else { 0 }),
        Operator::Power if b >= 0 => a.checked_pow(b.min(64 + b % 2) as u32),
        Operator::Divide | Operator::Power => return floats(operator, a as f64, b as f64),
        Operator::ShiftLeft | Operator::ShiftRight if b < 0 => return Kind::ValueError.raise("negative shift count"),
        Operator::ShiftLeft => i64::try_from(i128::from(a) << b.min(64)).ok(),
        Operator::ShiftRight => Some(a >> b.min(63)),
        Operator::And => Some(a & b),
        Operator::Or => Some(a | b),
        Operator::Xor => Some(a ^ b),
    };
    result.map(Object::Int).ok_or_else(overflow)
}

#[inline]
fn floats<'a>(operator: Operator, a: f64, b: f64) -> Outcome<'a> {
    let remainder = || match a % b {
        0.0 => 0.0_f64.copysign(b),
        rest if (rest < 0.0) != (b < 0.0) => rest + b,
        rest => rest,
    };
    Ok(Object::Float(match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide | Operator::FloorDivide | Operator::Modulo if b == 0.0 => return Err(division_by_zero()),
        Operator::Divide => a / b,
        Operator::Modulo => remainder(),
        Operator::FloorDivide => {
            let quotient = (a - a % b) / b - if a % b != 0.0 && (a % b < 0.0) != (b < 0.0) { 1.0 } else { 0.0 };
            let nearest = quotient.floor() + if quotient - quotient.floor() > 0.5 { 1.0 } else { 0.0 };
            if quotient == 0.0 { quotient.copysign(a / b) } else { nearest }
        }
        Operator::Power if a == 0.0 && b < 0.0 => return Err(division_by_zero()),
        Operator::Power => real(a.powf(b), &[a, b])?,
        _ => return Kind::TypeError.raise(format!("`{}` needs integers or booleans", operator.symbol())),
    }))
}

/// Fails where ordinary `inputs` have given NaN or an infinity.
pub fn real(result: f64, inputs: &[f64]) -> Raised<f64> {
    if result.is_nan() && !inputs.iter().any(|input| input.is_nan()) {
        Kind::ValueError.raise("the result is not a real number")
    } else if result.is_infinite() && inputs.iter().all(|input| input.is_finite()) {
        Kind::OverflowError.raise("the result is too large")
    } else {
        Ok(result)
    }
}

/// A float that has no decimals, as an integer.
pub fn whole(number: f64) -> Raised<i64> {
    match number {
        _ if number.is_nan() => Kind::ValueError.raise("NaN is not an integer"),
        _ if (i64::MIN as f64..i64::MAX as f64).contains(&number) => Ok(number as i64),
        _ => Err(overflow()),
    }
}

fn dates<'a>(operator: Operator, left: Object<'a>, right: Object<'a>) -> Outcome<'a> {
    use Object::{Date, DateTime, Delta, Float, Int};
    use Operator::{Add, Divide, FloorDivide, Modulo, Multiply, Subtract};
    let delta = |result: Outcome<'a>| match result? {
        Float(microseconds) => whole(microseconds.round_ties_even()).map(Delta),
        other => other.int().map(Delta),
    };
    match (operator, left, right) {
        (Subtract, Date(a), Date(b)) => Ok(Delta(a.duration_since(b).as_micros() as i64)),
        (Subtract, DateTime(a), DateTime(b)) => Ok(Delta(a.duration_since(b).as_micros() as i64)),
        (Add, DateTime(moment), Delta(by)) | (Add, Delta(by), DateTime(moment)) => shifted(moment, by).map(DateTime),
        (Subtract, DateTime(moment), Delta(by)) => shifted(moment, by.saturating_neg()).map(DateTime),
        (Add, Date(day), Delta(by)) | (Add, Delta(by), Date(day)) => Ok(Date(shifted(day.into(), by)?.date())),
        (Subtract, Date(day), Delta(by)) => {
            Ok(Date(shifted(day.into(), by.div_euclid(DAY).saturating_mul(-DAY))?.date()))
        }
        (Add | Subtract | Modulo, Delta(a), Delta(b)) => delta(integers(operator, a, b)),
        (Divide | FloorDivide, Delta(a), Delta(b)) => integers(operator, a, b),
        (Multiply | Divide | FloorDivide, Delta(a), Int(b)) | (Multiply, Int(b), Delta(a)) => {
            delta(integers(operator, a, b))
        }
        (Multiply | Divide, Delta(a), Float(b)) | (Multiply, Float(b), Delta(a)) => {
            delta(floats(operator, a as f64, b))
        }
        _ => Err(mismatch(&format!("use `{}` on", operator.symbol()), left, right)),
    }
}

fn shifted(moment: DateTime, microseconds: i64) -> Raised<DateTime> {
    let result = moment.checked_add(SignedDuration::from_micros(microseconds)).ok().filter(|it| it.year() > 0);
    result.ok_or_else(|| Kind::OverflowError.of("the date is outside the years 1 to 9999"))
}
