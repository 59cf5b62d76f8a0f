use std::sync::LazyLock;

use geographiclib_rs::{Geodesic, InverseGeodesic};

use super::numbers::{parse_float, round_float};
use super::regex::{regex, substitute};
use super::text::is_space;
use crate::expr::collections::Items;
use crate::expr::exception::{Kind, Raised};
use crate::expr::function::{Function, declare};
use crate::expr::machine::Machine;
use crate::expr::object::{Object, Outcome};
use crate::text::fold::Fold;
use crate::text::similarity;

pub const FUNCTIONS: &[Function] = &[
    declare(
        "normalize(value)",
        "Without accents, in lower case, with one space for each run of other characters; it does not trim. \
         A list is normalised item by item, and loses its empty ones.",
        &[("normalize(\"Anne-Sophie D'ÉTÉ\")", "'anne sophie d ete'"), ("normalize(['Zoé', '--'])", "['zoe']")],
        |m, a| normalized(m, a[0]),
    ),
    declare(
        "tokenize(value)",
        "The words of a text, or of all the texts of a list. Spaces at an end give an empty word.",
        &[("tokenize(['le gall', 'roy'])", "['le', 'gall', 'roy']")],
        |m, a| each_leaf(m, a[0], |leaf, words| tokenize(m, m.to_str(leaf)?, words)),
    ),
    declare("flatten(value)", "One list from nested lists.", &[("flatten([1, [[2], 3]])", "[1, 2, 3]")], |m, a| {
        each_leaf(m, a[0], |leaf, leaves| leaves.push(m, leaf))
    }),
    declare(
        "ngrams(value, n=...)",
        "The pieces of each size in `n`, 3 by default, of a text or of each text of a list.",
        &[("ngrams('gall', [3, 4])", "['gal', 'all', 'gall']")],
        ngrams,
    ),
    declare(
        "levenshtein(a, b)",
        "The number of edits between two texts. Swapping two letters is one edit.",
        &[("levenshtein('garnier', 'granier')", "1")],
        |m, a| compared(m, a[0], a[1], similarity::damerau).map(Object::from),
    ),
    declare(
        "levenshtein_norm(a, b)",
        "From 0 to 1, to two decimals: 1 less the edits divided by the shorter length plus one. Lists give their best pair.",
        &[("levenshtein_norm('lefevre', 'lefebvre')", "0.88"), ("levenshtein_norm(['paul', 'emile'], 'emil')", "0.8")],
        |m, a| best_pair(m, a[0], a[1], similarity::levenshtein_norm).map(Object::Float),
    ),
    declare(
        "jw(a, b)",
        "The Jaro-Winkler similarity, from 0 to 1, to two decimals. Lists give their best pair.",
        &[("jw('garnier', 'granier')", "0.96"), ("jw('', '')", "0.0")],
        |m, a| best_pair(m, a[0], a[1], similarity::jw).map(Object::Float),
    ),
    declare(
        "match_jw(text, candidates)",
        "The candidate with the best Jaro-Winkler similarity if that reaches 0.95, or `None`.",
        &[("match_jw('lefevre', ['roux', 'lefebvre'])", "'lefebvre'")],
        match_jw,
    ),
    declare(
        "jellyfish.jaro_winkler_similarity(a, b)",
        "`jw`, unrounded.",
        &[("jellyfish.jaro_winkler_similarity('a', 'a')", "1.0")],
        |m, a| compared(m, a[0], a[1], similarity::jaro_winkler).map(Object::Float),
    ),
    declare(
        "jellyfish.levenshtein_distance(a, b)",
        "Edits, where a swap is two.",
        &[("jellyfish.levenshtein_distance('ab', 'ba')", "2")],
        |m, a| compared(m, a[0], a[1], similarity::levenshtein).map(Object::from),
    ),
    declare(
        "geopoint(text)",
        "The latitude and longitude of `POINT(lon lat)`, or `''`.",
        &[("geopoint('POINT(1.444 43.6)')", "(43.6, 1.444)")],
        |m, a| point(a[0]).map_or(Ok("".into()), |(latitude, longitude)| m.tuple(&[latitude.into(), longitude.into()])),
    ),
    declare(
        "distance(a, b)",
        "Kilometres between two `POINT` texts or pairs of a latitude and a longitude, to one decimal, or `''` if either \
         is unreadable.",
        &[
            ("distance('POINT(1.444 43.6045)', 'POINT(2.148 43.9289)')", "67.2"),
            ("distance((43.6045, 1.444), geopoint('POINT(2.148, 43.9289)'))", "67.2"),
        ],
        |_, a| Ok(distance(a[0], a[1]).map_or("".into(), Object::Float)),
    ),
    declare(
        "float_val(value)",
        "The value as a float, or 0.",
        &[("float_val('1.5')", "1.5"), ("float_val('n/a')", "0")],
        |_, a| Ok(number(a[0]).map_or(Object::Int(0), Object::Float)),
    ),
    declare(
        "unicode_safe(value)",
        "A number as it is; anything else as text.",
        &[("unicode_safe([1])", "'[1]'")],
        |m, a| {
            if a[0].as_float().is_some() { Ok(a[0]) } else { m.to_str(a[0]).map(Object::Str) }
        },
    ),
    declare(
        "replace_dict(value, table)",
        "Replaces each text that is a key of `table`, in lists and dicts too.",
        &[("replace_dict(['1', '9'], {'1': 'M'})", "['M', '9']")],
        |m, a| each_text(m, a[0], &|text| Ok(a[1].dict()?.get(m, text.into())?.unwrap_or(text.into()))),
    ),
    declare(
        "replace_regex(value, pairs)",
        "Applies each pattern and replacement in turn, in lists and dicts too. `pairs` may be a dict.",
        &[
            ("replace_regex('st denis', [(re.compile('^st '), 'saint ')])", "'saint denis'"),
            ("replace_regex(['st ouen'], {'^st ': 'saint '})", "['saint ouen']"),
        ],
        replace_regex,
    ),
    declare(
        "deepupdate(a, b)",
        "Merges two dicts at every depth; `b` wins.",
        &[("deepupdate({'x': {'a': 1}}, {'x': {'b': 2}})", "{'x': {'a': 1, 'b': 2}}")],
        |m, a| merged(m, a[0], a[1]),
    ),
    declare(
        "source_file()",
        "The file or table that the row was read from.",
        &[("type(source_file()) == str", "True")],
        |m, _| Ok(m.batch.source(m.row.get()).into()),
    ),
    declare(
        "source_line()",
        "The row's line in that file, or its rank in that table.",
        &[("source_line()", "1")],
        |m, _| Ok(Object::Int(m.batch.origins()[m.row.get()].line() as i64)),
    ),
];

fn normalized<'a>(m: &Machine<'a>, value: Object<'a>) -> Outcome<'a> {
    match value {
        Object::Str(text) => m.text(|out| Fold::WORDS.write(text, out)),
        Object::List(list) => m.nested(1, || {
            let items = list.items().iter().map(|item| normalized(m, *item));
            m.list(m.gather(items.filter(|item| !matches!(item, Ok(Object::Str("") | Object::None))))?)
        }),
        other => Ok(other),
    }
}

/// The list of what `add` adds for each value that is not a list, at any depth.
fn each_leaf<'a>(
    m: &Machine<'a>,
    value: Object<'a>,
    add: impl Fn(Object<'a>, &mut Items<'a>) -> Raised<()>,
) -> Outcome<'a> {
    fn visit<'a>(m: &Machine<'a>, value: Object<'a>, leaf: &mut dyn FnMut(Object<'a>) -> Raised<()>) -> Raised<()> {
        let Object::List(list) = value else { return leaf(value) };
        m.spend(list.len())?;
        m.nested(1, || list.items().iter().try_for_each(|item| visit(m, *item, leaf)))
    }
    let mut items = Items::default();
    visit(m, value, &mut |leaf| add(leaf, &mut items))?;
    m.list(items.finish())
}

fn tokenize<'a>(m: &Machine<'a>, mut text: &'a str, words: &mut Items<'a>) -> Raised<()> {
    while let Some((word, rest)) = text.split_once(is_space) {
        words.push(m, word)?;
        text = rest.trim_start_matches(is_space);
    }
    words.push(m, text)
}

fn ngrams<'a>(m: &Machine<'a>, a: &[Object<'a>]) -> Outcome<'a> {
    let one = [a[1].given().unwrap_or(Object::Int(3))];
    each_leaf(m, a[0], |text, pieces| {
        let text = text.str()?;
        let bounds = || text.char_indices().map(|(at, _)| at).chain([text.len()]);
        a[1].sequence().unwrap_or(&one).iter().try_for_each(|size| {
            m.spend(text.len())?;
            bounds().zip(bounds().skip(size.limit()?)).try_for_each(|(start, end)| pieces.push(m, &text[start..end]))
        })
    })
}

/// What is missing or empty counts as empty text.
#[inline]
fn compared<'a, T>(m: &Machine<'a>, a: Object<'a>, b: Object<'a>, measure: fn(&str, &str) -> T) -> Raised<T> {
    let text = |value: Object<'a>| if value.is_true() { m.to_str(value) } else { Ok("") };
    let (a, b) = (text(a)?, text(b)?);
    m.spend(1 + a.len().saturating_mul(b.len()) / 16)?;
    Ok(measure(a, b))
}

fn best_pair<'a>(m: &Machine<'a>, a: Object<'a>, b: Object<'a>, measure: fn(&str, &str) -> f64) -> Raised<f64> {
    let (items, other, swapped) = match (a.sequence(), b.sequence()) {
        (Some(items), _) => (items, b, false),
        (None, Some(items)) => (items, a, true),
        (None, None) => return compared(m, a, b, measure),
    };
    m.nested(1, || {
        items.iter().try_fold(0.0_f64, |best, item| {
            let (a, b) = if swapped { (other, *item) } else { (*item, other) };
            Ok(best.max(best_pair(m, a, b, measure)?))
        })
    })
}

fn match_jw<'a>(m: &Machine<'a>, a: &[Object<'a>]) -> Outcome<'a> {
    let mut best = (0.0, Object::None);
    for candidate in m.iterate(a[1])? {
        let score = compared(m, a[0], *candidate, similarity::jaro_winkler)?;
        if score >= 0.95 && score > best.0 {
            best = (score, *candidate);
        }
    }
    Ok(best.1)
}

fn number(value: Object) -> Option<f64> {
    if let Object::Str(text) = value { parse_float(text) } else { value.as_float() }
}

fn point(value: Object) -> Option<(f64, f64)> {
    if let Some([latitude, longitude]) = value.sequence() {
        return number(*latitude).zip(number(*longitude));
    }
    let Object::Str(text) = value else { return None };
    let inside = text.trim().strip_prefix("POINT")?.trim_start().strip_prefix('(')?.strip_suffix(')')?;
    let (longitude, latitude) = inside.trim().split_once([' ', ','])?;
    Some((parse_float(latitude)?, parse_float(longitude)?))
}

fn distance(a: Object, b: Object) -> Option<f64> {
    static EARTH: LazyLock<Geodesic> = LazyLock::new(Geodesic::wgs84);
    let (a, b) = (point(a)?, point(b)?);
    let metres: f64 = EARTH.inverse(a.0, a.1, b.0, b.1);
    metres.is_finite().then(|| round_float(metres / 1000.0, 1))
}

/// The same shape, with each text replaced.
fn each_text<'a>(m: &Machine<'a>, value: Object<'a>, replace: &dyn Fn(&'a str) -> Outcome<'a>) -> Outcome<'a> {
    let inner = |item| m.nested(1, || each_text(m, item, replace));
    match value {
        Object::Str(text) => replace(text),
        Object::List(list) => m.map(list.items(), inner),
        Object::Dict(dict) => m.dict(dict.entries().map(|(key, item)| Ok((key, inner(item)?)))).map(Object::Dict),
        other => Ok(other),
    }
}

fn replace_regex<'a>(m: &Machine<'a>, a: &[Object<'a>]) -> Outcome<'a> {
    let pairs = match a[1] {
        Object::Dict(table) => m.gather(table.entries().map(|(pattern, template)| m.tuple(&[pattern, template])))?,
        pairs => m.iterate(pairs)?,
    };
    each_text(m, a[0], &|text| {
        pairs.iter().try_fold(text.into(), |text: Object<'a>, pair| match pair.sequence() {
            Some([pattern, template]) => {
                substitute(m, regex(*pattern, false.into())?, *template, text.str()?, Object::None)
            }
            _ => Kind::TypeError.raise("expected pairs of a pattern and its replacement"),
        })
    })
}

fn merged<'a>(m: &Machine<'a>, old: Object<'a>, new: Object<'a>) -> Outcome<'a> {
    let (Object::Dict(old), Object::Dict(new)) = (old, new) else { return Ok(new) };
    let deeper = |(key, value)| Ok((key, m.nested(1, || merged(m, old.get(m, key)?.unwrap_or(Object::None), value))?));
    m.dict(old.entries().map(Ok).chain(new.entries().map(deeper))).map(Object::Dict)
}
