//! Arrow's types, and the format strings that the C interface has for them.

use arrow_schema::DataType::{self, *};
use arrow_schema::IntervalUnit::{DayTime, MonthDayNano, YearMonth};
use arrow_schema::TimeUnit::{self, Microsecond, Millisecond, Nanosecond, Second};
use arrow_schema::{FieldRef, UnionFields, UnionMode};

const UNITS: [(char, TimeUnit); 4] = [('s', Second), ('m', Millisecond), ('u', Microsecond), ('n', Nanosecond)];

/// Those that have no parameter and no child.
#[rustfmt::skip]
const PLAIN: &[(&str, DataType)] = &[
    ("n", Null), ("b", Boolean),
    ("c", Int8), ("s", Int16), ("i", Int32), ("l", Int64),
    ("C", UInt8), ("S", UInt16), ("I", UInt32), ("L", UInt64),
    ("e", Float16), ("f", Float32), ("g", Float64),
    ("z", Binary), ("Z", LargeBinary), ("vz", BinaryView),
    ("u", Utf8), ("U", LargeUtf8), ("vu", Utf8View),
    ("tdD", Date32), ("tdm", Date64),
    ("tts", Time32(Second)), ("ttm", Time32(Millisecond)), ("ttu", Time64(Microsecond)), ("ttn", Time64(Nanosecond)),
    ("tDs", Duration(Second)), ("tDm", Duration(Millisecond)),
    ("tDu", Duration(Microsecond)), ("tDn", Duration(Nanosecond)),
    ("tiM", Interval(YearMonth)), ("tiD", Interval(DayTime)), ("tin", Interval(MonthDayNano)),
];

/// None for a format that is not Arrow's.
pub fn parse(format: &str, children: Vec<FieldRef>, are_keys_sorted: bool) -> Option<DataType> {
    if let Some((_, plain)) = PLAIN.iter().find(|(known, _)| *known == format) {
        return Some(plain.clone());
    }
    let (kind, parameters) = format.split_once(':').unwrap_or((format, ""));
    let child = |at: usize| children.get(at).cloned();
    let size = || parameters.parse().ok().filter(|size| *size >= 0);
    let union = |mode| {
        let ids = parameters.split(',').filter(|id| !id.is_empty()).map(|id| id.parse().ok());
        Some(Union(UnionFields::try_new(ids.collect::<Option<Vec<i8>>>()?, children.clone()).ok()?, mode))
    };
    Some(match kind {
        "d" => decimal(parameters)?,
        "w" => FixedSizeBinary(size()?),
        "+l" => List(child(0)?),
        "+L" => LargeList(child(0)?),
        "+vl" => ListView(child(0)?),
        "+vL" => LargeListView(child(0)?),
        "+w" => FixedSizeList(child(0)?, size()?),
        "+m" => Map(child(0)?, are_keys_sorted),
        "+r" => RunEndEncoded(child(0)?, child(1)?),
        "+ud" => union(UnionMode::Dense)?,
        "+us" => union(UnionMode::Sparse)?,
        "+s" => Struct(children.into()),
        _ => {
            let (_, unit) = UNITS.into_iter().find(|(letter, _)| kind == format!("ts{letter}"))?;
            Timestamp(unit, (!parameters.is_empty()).then(|| parameters.into()))
        }
    })
}

fn decimal(parameters: &str) -> Option<DataType> {
    let mut parts = parameters.split(',');
    let precision = parts.next()?.parse().ok()?;
    let scale = parts.next()?.parse().ok()?;
    match parts.next() {
        Some("32") => Some(Decimal32(precision, scale)),
        Some("64") => Some(Decimal64(precision, scale)),
        Some("128") | None => Some(Decimal128(precision, scale)),
        Some("256") => Some(Decimal256(precision, scale)),
        Some(_) => None,
    }
}

/// That of a dictionary is its keys'.
pub fn format(data_type: &DataType) -> Option<String> {
    Some(match data_type {
        Decimal32(precision, scale) => format!("d:{precision},{scale},32"),
        Decimal64(precision, scale) => format!("d:{precision},{scale},64"),
        Decimal128(precision, scale) => format!("d:{precision},{scale}"),
        Decimal256(precision, scale) => format!("d:{precision},{scale},256"),
        FixedSizeBinary(size) => format!("w:{size}"),
        List(_) => "+l".to_owned(),
        LargeList(_) => "+L".to_owned(),
        ListView(_) => "+vl".to_owned(),
        LargeListView(_) => "+vL".to_owned(),
        FixedSizeList(_, size) => format!("+w:{size}"),
        Map(..) => "+m".to_owned(),
        RunEndEncoded(..) => "+r".to_owned(),
        Struct(_) => "+s".to_owned(),
        Union(fields, mode) => {
            let ids: Vec<String> = fields.iter().map(|(id, _)| id.to_string()).collect();
            format!("+u{}:{}", if *mode == UnionMode::Dense { 'd' } else { 's' }, ids.join(","))
        }
        Timestamp(unit, zone) => {
            let (letter, _) = UNITS.iter().find(|(_, known)| known == unit)?;
            format!("ts{letter}:{}", zone.as_deref().unwrap_or_default())
        }
        Dictionary(keys, _) => format(keys)?,
        plain => PLAIN.iter().find(|(_, known)| known == plain)?.0.to_owned(),
    })
}

pub fn children(data_type: &DataType) -> Vec<&FieldRef> {
    match data_type {
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) | FixedSizeList(item, _) | Map(item, _) => {
            vec![item]
        }
        RunEndEncoded(ends, values) => vec![ends, values],
        Struct(fields) => fields.iter().collect(),
        Union(fields, _) => fields.iter().map(|(_, field)| field).collect(),
        _ => Vec::new(),
    }
}
