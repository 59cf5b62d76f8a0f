//! `distance`: how far apart two points are on the Earth. A value is a latitude and then a longitude, in degrees.

use std::borrow::Cow;
use std::fmt::Write;

use super::{Comparator, Facet};
use crate::link::clean::quantity::read_number;
use crate::link::clean::{NEXT_COLUMN, Reading, Spelling};
use crate::link::dictionary::{Entry, Item};
use crate::link::level::{Level, Outcome};
use crate::link::{Role, hash};

const KILOMETRES_PER_DEGREE: f32 = 111.2;
/// The side of the squares in which candidates are looked for.
const SPAN_IN_DEGREES: f64 = 0.05;

pub struct Distance;

fn read_point(cell: &str, spelling: Spelling) -> Option<[f64; 2]> {
    let (latitude, longitude) = [NEXT_COLUMN, ';', ',', ' '].iter().find_map(|&mark| cell.trim().split_once(mark))?;
    let point = [read_number(latitude, spelling)?, read_number(longitude, spelling)?];
    // Geocoders write two zeros for a place that they did not find.
    (point != [0.0; 2] && point.iter().all(|degrees| degrees.abs() <= 360.0)).then_some(point)
}

fn point(item: Item) -> [f32; 2] {
    let digest = item.entry().digest;
    [(digest >> 32) as u32, digest as u32].map(f32::from_bits)
}

impl Comparator for Distance {
    fn name(&self) -> &'static str {
        "distance"
    }

    fn beliefs(&self) -> &'static str {
        include_str!("../priors/levels/distance.csv")
    }

    fn spelling(&self, cells: &[Cow<str>]) -> Spelling {
        let in_two_columns = cells.iter().any(|cell| cell.contains(NEXT_COLUMN));
        if in_two_columns { Spelling::of_numbers(cells) } else { Spelling::default() }
    }

    fn clean(&self, cell: &str, reading: Reading, _: &mut String, out: &mut String) {
        if let Some([latitude, longitude]) = read_point(cell, reading.spelling) {
            _ = write!(out, "{latitude:.5},{longitude:.5}");
        }
    }

    fn entry(&self, cleaned: &str, _: Role) -> Entry {
        let degrees = cleaned.split(',').map(|degrees| degrees.parse().map_or(0, f32::to_bits));
        Entry::new(hash::of_letters(cleaned), degrees.fold(0, |digest, bits| digest << 32 | u64::from(bits)))
    }

    fn compare(&self, a: Item, b: Item, _: Role) -> Outcome {
        let [from, to] = [a, b].map(point);
        // The Earth is flat enough over the distances that matter here.
        let north = from[0] - to[0];
        let around = (from[1] - to[1]).abs() % 360.0;
        let east = around.min(360.0 - around) * from[0].midpoint(to[0]).to_radians().cos();
        let level = match north.hypot(east) * KILOMETRES_PER_DEGREE {
            ..=0.1 => Level::HundredMetres,
            ..=1.0 => Level::Kilometre,
            ..=3.0 => Level::ThreeKilometres,
            ..=10.0 => Level::TenKilometres,
            ..=50.0 => Level::FiftyKilometres,
            _ => Level::Different,
        };
        Outcome { level, detail: a.chance_with(b) }
    }

    fn facets(&self, _: Role) -> &'static [Facet] {
        &[Facet::Whole, Facet::Span, Facet::ShiftedSpan]
    }

    fn facet(&self, facet: Facet, item: Item) -> Option<u64> {
        let [north, east] = point(item).map(|degrees| facet.of_position(f64::from(degrees) / SPAN_IN_DEGREES));
        Some(hash::combine(hash::mix(north), east))
    }
}
