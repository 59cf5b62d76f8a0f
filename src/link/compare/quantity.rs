//! Comparing dates, amounts and numbers.

use super::Level;
use super::words::one_edit;
use crate::link::Role;
use crate::link::encode::Item;

/// Year, month and day.
pub fn parts(date: u64) -> [u32; 3] {
    let date = date as u32;
    [date / 10_000, date / 100 % 100, date % 100]
}

/// Counts days from a fixed one, even for a date that does not exist.
pub fn day_number([year, month, day]: [u32; 3]) -> u32 {
    let (year, month) = if month <= 2 { (year.saturating_sub(1), month + 9) } else { (year, month - 3) };
    365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day
}

/// One digit changed, or two neighbours swapped.
fn one_slip(a: u32, b: u32) -> bool {
    let digits = |number: u32| [number / 1000, number / 100 % 10, number / 10 % 10, number % 10];
    let (a, b) = (digits(a), digits(b));
    let swapped = |at: usize| a[at] != b[at] && a[at] == b[at + 1] && a[at + 1] == b[at];
    match (0..4).filter(|&at| a[at] != b[at]).count() {
        1 => true,
        2 => (0..3).any(swapped),
        _ => false,
    }
}

pub fn dates(a: u64, b: u64, role: Role) -> Level {
    let (mut a, mut b) = (parts(a), parts(b));
    if a[0].min(b[0]) < 200 {
        (a[0], b[0]) = (2000 + a[0] % 100, 2000 + b[0] % 100);
    }
    if a.contains(&0) || b.contains(&0) {
        return match (0..3).all(|at| a[at] == b[at] || a[at].min(b[at]) == 0) {
            true => Level::Partial,
            false if a[0].abs_diff(b[0]) <= 1 && role == Role::BirthDate => Level::TwoYears,
            false => Level::Different,
        };
    }
    let mut differing = (0..3).filter(|&at| a[at] != b[at]);
    let Some(first) = differing.next() else { return Level::Equal };
    let one_part = differing.next().is_none();
    let (days, slip) = (day_number(a).abs_diff(day_number(b)), one_part && one_slip(a[first], b[first]));
    if a == [b[0], b[2], b[1]] {
        return Level::DayMonthSwapped;
    }
    match (role, days) {
        (Role::BirthDate, _) if slip => Level::Typo,
        // Clerks write the first of January when they know only the year.
        (Role::BirthDate, _) if a[0] == b[0] && (a[1..] == [1, 1] || b[1..] == [1, 1]) => Level::Partial,
        (Role::BirthDate, _) if one_part => Level::OnePart,
        (Role::BirthDate, ..=35) => Level::Month,
        (Role::BirthDate, ..=366) => Level::Year,
        (Role::BirthDate, ..=731) => Level::TwoYears,
        (Role::BirthDate, _) => Level::Different,
        (_, ..=1) => Level::OneDay,
        (_, ..=3) => Level::ThreeDays,
        (_, ..=7) => Level::Week,
        (_, ..=14) => Level::Fortnight,
        _ if slip && first != 1 => Level::Typo,
        (_, ..=31) => Level::Month,
        (_, ..=92) => Level::Quarter,
        (_, ..=366) => Level::Year,
        _ => Level::Different,
    }
}

pub fn number(item: Item) -> f64 {
    f64::from_bits(item.entry().digest)
}

pub fn amounts(a: Item, b: Item) -> Level {
    match (number(a) - number(b)).abs() / number(a).max(number(b)) {
        ..=0.001 => Level::Thousandth,
        ..=0.01 => Level::Hundredth,
        ..=0.03 => Level::ThreeHundredths,
        ..=0.1 => Level::Tenth,
        _ if a.text().len() >= 5 && one_edit(a.text(), b.text()) => Level::Typo,
        ..=0.3 => Level::Third,
        _ => Level::Different,
    }
}

pub fn numbers(a: Item, b: Item) -> Level {
    match (number(a) - number(b)).abs() {
        ..=1.0 => Level::One,
        ..=2.0 => Level::Two,
        ..=5.0 => Level::Five,
        ..=8.0 => Level::Eight,
        ..=12.0 => Level::Twelve,
        _ => Level::Different,
    }
}
