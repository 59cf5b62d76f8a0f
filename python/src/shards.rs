//! The stages of matching in shards, for `matchbook.spark`. What they send each other crosses as bytes.

use std::sync::Arc;

use matchbook::Result;
use matchbook::error::Context;
use matchbook::link::encode::tally::{self, Totals};
use matchbook::link::shards::{self, Addressed, RowNumber, RowPair, blocks, components, sampling, scoring, survey};
use matchbook::link::train::ENOUGH_MATCHES;
use matchbook::step::link::carried::Carried;
use matchbook::step::link::part::{self, Searched};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::call::{detached, json};
use crate::frame::Frame;

/// Spark copies a message several times, so each is kept to a megabyte or two.
const ITEMS_AT_ONCE: usize = 20_000;

/// For each shard, what it gets.
type Sent = Vec<(u32, Vec<u8>)>;
/// For each shard, the numbers of the rows that it gets.
type Moved = Vec<(u32, Vec<u64>)>;
type Received = Vec<PyBackedBytes>;

fn pack<T: Serialize>(items: &[T]) -> Result<Vec<u8>> {
    rmp_serde::to_vec(items).context("a message")
}

fn send<T: Serialize>(addressed: Addressed<T>) -> Result<Sent> {
    send_by(addressed, ITEMS_AT_ONCE)
}

fn send_by<T: Serialize>(addressed: Addressed<T>, at_once: usize) -> Result<Sent> {
    let mut sent = Vec::new();
    for (to, items) in addressed {
        for items in items.chunks(at_once) {
            sent.push((to, pack(items)?));
        }
    }
    Ok(sent)
}

fn receive<T: DeserializeOwned>(bodies: &[PyBackedBytes]) -> Result<Vec<T>> {
    let mut all = Vec::new();
    for body in bodies {
        all.append(&mut rmp_serde::from_slice(body).context("a message")?);
    }
    Ok(all)
}

fn plain(numbers: impl IntoIterator<Item = RowNumber>) -> Vec<u64> {
    numbers.into_iter().map(|number| number.0).collect()
}

fn numbered(numbers: Vec<u64>) -> Vec<RowNumber> {
    numbers.into_iter().map(RowNumber).collect()
}

#[pyclass(frozen, module = "matchbook._native")]
pub struct Plan(shards::Plan);

#[pymethods]
impl Plan {
    #[new]
    fn new(py: Python, text: &str) -> PyResult<Plan> {
        detached(py, || json(text).map(Plan))
    }

    #[getter]
    fn ids(&self) -> [Option<String>; 2] {
        self.0.ids.clone()
    }

    #[getter]
    fn plain_rows(&self) -> Vec<u64> {
        plain(self.0.plain.iter().flat_map(|&(a, b)| [a, b]))
    }

    #[getter]
    fn has_seen_enough(&self) -> bool {
        self.0.matches_seen as f64 >= ENOUGH_MATCHES
    }

    /// Those that the fields read in one source.
    fn columns(&self, source: usize) -> Vec<String> {
        self.0.columns(source)
    }
}

#[pyclass(frozen, module = "matchbook._native")]
pub struct Counts(Arc<tally::Counts>);

#[pymethods]
impl Counts {
    #[new]
    fn new(py: Python, plan: &Plan, totals: Received, is_a_link: bool) -> PyResult<Counts> {
        let fields = plan.0.model.plain_fields();
        detached(py, || Ok(Counts(tally::Counts::new(&fields, &receive::<Totals>(&totals)?, !is_a_link).into())))
    }

    #[getter]
    fn has_unsound_ids(&self) -> bool {
        self.0.has_unsound_ids
    }
}

#[pyclass(frozen, module = "matchbook._native")]
pub struct Shard(Arc<shards::Shard>);

#[pymethods]
impl Shard {
    #[new]
    fn new(py: Python, tables: Vec<(String, Frame)>, is_a_link: bool) -> PyResult<Shard> {
        let tables = tables.into_iter().map(|(name, frame)| (name, (*frame.rows).clone())).collect();
        detached(py, || Ok(Shard(shards::Shard::new(tables, is_a_link)?.into())))
    }

    fn sample_by_key(&self, py: Python, shares: Vec<f64>, ids: Vec<String>) -> PyResult<Vec<u64>> {
        detached(py, || Ok(plain(sampling::by_key(&self.0, &shares, &ids))))
    }

    /// The tallies, and the neighbours.
    fn survey(&self, py: Python, plan: &Plan, probes: &Shard, shards: u32) -> PyResult<(Sent, Sent)> {
        detached(py, || {
            let survey = survey::survey(&self.0, &plan.0, &probes.0, shards)?;
            Ok((send(survey.tallies)?, send(survey.neighbours)?))
        })
    }

    fn named_rows(&self, py: Python, plan: &Plan, decisions: &str, ids: Vec<String>) -> PyResult<Vec<u64>> {
        detached(py, || Ok(plain(json::<Carried>(decisions)?.rows_in(&self.0, &plan.0, &ids))))
    }

    /// The entries, the links, and how many entries were left out.
    fn keys(&self, py: Python, plan: &Plan, counts: &Counts, shards: u32) -> PyResult<(Sent, Sent, usize)> {
        detached(py, || {
            let keyed = blocks::keys(&self.0, &plan.0, &counts.0, shards)?;
            Ok((send_by(keyed.entries, 1)?, send(keyed.links)?, keyed.left_out))
        })
    }

    fn score(&self, py: Python, plan: &Plan, counts: &Counts, pairs: Received) -> PyResult<Sent> {
        detached(py, || send(scoring::score(&self.0, &plan.0, &counts.0, &receive(&pairs)?)?))
    }
}

/// It is given to `Match.link` or `Match.dedupe`, with the tables of its shard.
#[pyclass(frozen, from_py_object, module = "matchbook._native")]
#[derive(Clone)]
pub struct Part(pub Arc<part::Part>);

#[pymethods]
impl Part {
    #[staticmethod]
    fn alone(py: Python, shard: &Shard, decisions: &str) -> PyResult<Part> {
        detached(py, || Ok(Part(part::Part::alone(shard.0.clone(), json(decisions)?).into())))
    }

    /// `searched` has the probes, the pairs that were found for them, and the random rows.
    #[staticmethod]
    fn to_train(
        py: Python,
        shard: &Shard,
        plan: &Plan,
        counts: &Counts,
        searched: (Vec<u64>, Received, Vec<u64>),
        decisions: &str,
    ) -> PyResult<Part> {
        let (probes, found, random) = searched;
        detached(py, || {
            let searched = Searched { probes: numbered(probes), found: receive(&found)?, random: numbered(random) };
            let part = part::Part::to_train(shard.0.clone(), &plan.0, counts.0.clone(), &searched, json(decisions)?);
            Ok(Part(part.into()))
        })
    }

    #[staticmethod]
    fn to_resolve(py: Python, shard: &Shard, plan: &Plan, counts: &Counts, links: Received) -> PyResult<Part> {
        detached(py, || {
            Ok(Part(part::Part::to_resolve(shard.0.clone(), &plan.0, counts.0.clone(), receive(&links)?).into()))
        })
    }

    /// In JSON.
    fn plan(&self, py: Python) -> PyResult<Option<String>> {
        detached(py, || self.0.plan().map(|plan| serde_json::to_string(&plan).context("the plan")).transpose())
    }
}

#[pyfunction]
pub fn first_row_number(shard: u32, source: usize) -> u64 {
    RowNumber::first(shard, source).0
}

#[pyfunction]
pub fn source_of(number: u64) -> usize {
    RowNumber(number).source()
}

/// The distinct first rows of some pairs, and their distinct second rows.
#[pyfunction]
pub fn rows_of(py: Python, pairs: Received) -> PyResult<[Vec<u64>; 2]> {
    detached(py, || {
        let sides: [Vec<RowNumber>; 2] = <(Vec<_>, Vec<_>)>::from_iter(receive::<RowPair>(&pairs)?).into();
        Ok(sides.map(|mut rows| {
            rows.sort_unstable();
            rows.dedup();
            plain(rows)
        }))
    })
}

#[pyfunction]
pub fn total(py: Python, tallies: Received, most: usize) -> PyResult<Vec<u8>> {
    detached(py, || pack(&[tally::total(receive(&tallies)?, most)]))
}

#[pyfunction]
pub fn nearest(py: Python, neighbours: Received) -> PyResult<Vec<u8>> {
    detached(py, || pack(&survey::nearest(receive(&neighbours)?)))
}

/// The pairs, and the links.
#[pyfunction]
pub fn pair(py: Python, entries: Received, is_a_link: bool) -> PyResult<(Sent, Sent)> {
    detached(py, move || {
        let received = receive(&entries)?;
        drop(entries);
        let paired = blocks::pair(received, is_a_link);
        Ok((send(paired.pairs)?, send(paired.links)?))
    })
}

#[pyfunction]
pub fn forward(py: Python, pairs: Received) -> PyResult<Sent> {
    detached(py, || send(scoring::forward(receive(&pairs)?)))
}

#[pyfunction]
pub fn first_edges(
    py: Python,
    shard: u32,
    links: Received,
    attempt: usize,
    last: Received,
    buckets: u32,
) -> PyResult<Sent> {
    detached(py, || send(components::start(shard, &receive(&links)?, attempt, &receive(&last)?, buckets)))
}

/// The next edges, the assignments, whether anything changed, and how many rows are crowded.
#[pyfunction]
pub fn contract(
    py: Python,
    bucket: u32,
    edges: Received,
    buckets: u32,
    largest: usize,
) -> PyResult<(Sent, Sent, bool, usize)> {
    detached(py, || {
        let round = components::contract(bucket, &receive(&edges)?, buckets, largest);
        Ok((send(round.edges)?, send(round.assignments)?, round.has_changed, round.crowded))
    })
}

/// The rows, and their links.
#[pyfunction]
pub fn routes(
    py: Python,
    shard: u32,
    rows: Vec<u64>,
    links: Received,
    assignments: Received,
    is_a_link: bool,
) -> PyResult<(Moved, Sent)> {
    detached(py, || {
        let links = receive(&links)?;
        let routes = shards::routes::routes(shard, &numbered(rows), &links, &receive(&assignments)?, is_a_link);
        Ok((routes.rows.into_iter().map(|(to, rows)| (to, plain(rows))).collect(), send(routes.links)?))
    })
}
