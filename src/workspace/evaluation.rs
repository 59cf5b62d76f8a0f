//! Measures the result of a match, as it was delivered, against decisions or a truth file.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use crate::connector::decided::{CLUSTER, DECISION_COLUMNS, holds_members};
use crate::error::{Error, Result};
use crate::format::report::{Report, ReportCell};
use crate::link::evaluate::{self, Accuracy, Member};
use crate::link::resolve::clusters::root;
use crate::state::decisions::HIT;
use crate::step::link::SOURCE;
use crate::step::link::answers::labels::texts;
use crate::step::link::answers::{IDS, SOURCES, VERDICT, read_verdict};
use crate::table::Batch;

const ENTITY: &str = "entity";
/// The names that a column of verdicts goes by.
const VERDICTS: [&str; 6] = [VERDICT, "verdict", "match", "same", "label", "is_match"];

/// A row's source, which is blank unless ids repeat between sources, and its id.
type RowName = (String, String);

enum Truth {
    Entities(HashMap<RowName, String>),
    /// All the pairs that match.
    Matches(Vec<[RowName; 2]>),
    /// Some pairs, and whether each matches. Nothing is known of the others.
    Verdicts(Vec<([RowName; 2], bool)>),
}

/// The columns of a result that are measured.
struct Delivered<'a> {
    table: &'a Batch,
    names: Vec<RowName>,
    probabilities: Vec<f64>,
}

/// The first of some columns that the table has.
fn column(table: &Batch, names: &[&str]) -> Result<Vec<String>> {
    let found = names.iter().find_map(|name| texts(table, name));
    found.ok_or_else(|| Error::unknown("column", names[0], table.names()))
}

fn row_names(table: &Batch, ids: &[&str], sources: &[&str]) -> Result<Vec<RowName>> {
    let sources =
        sources.iter().find_map(|name| texts(table, name)).unwrap_or_else(|| vec![String::new(); table.len()]);
    Ok(sources.into_iter().zip(column(table, ids)?).collect())
}

impl Truth {
    fn read(table: &Batch, id: &str, by_source: bool) -> Result<Truth> {
        let sources = [[SOURCES[0], SOURCE], [SOURCES[1]; 2]];
        let [own, others] = sources.each_ref().map(|names| if by_source { &names[..] } else { &[] });
        let names = row_names(table, &[id, IDS[0]], own)?;
        if let Some(entities) = texts(table, ENTITY) {
            return Ok(Truth::Entities(names.into_iter().zip(entities).collect()));
        }
        let hits = row_names(table, &[&format!("{HIT}{id}"), IDS[1]], others)?;
        let pairs = names.into_iter().zip(hits).map(<[RowName; 2]>::from);
        let Ok(verdicts) = column(table, &VERDICTS) else {
            return Ok(Truth::Matches(pairs.filter(|[_, (_, hit)]| !hit.is_empty()).collect()));
        };
        let mut judged = Vec::new();
        for (line, (pair, verdict)) in pairs.zip(verdicts).enumerate() {
            let unknown = || Error::new("the verdict is not understood").hint("write `same` or `different`");
            let same = read_verdict(&verdict).ok_or_else(|| unknown().context(table.place(line)))?;
            judged.extend(same.map(|same| (pair, same)));
        }
        Ok(Truth::Verdicts(judged))
    }
}

/// Measures the output of `link` or `dedupe`, or a review dataset. Without `truth`, its decisions are the truth.
pub fn evaluate(result: &Batch, truth: Option<&Batch>, id: &str) -> Result<Vec<Accuracy>> {
    let probabilities = column(result, &["match_probability"])?.iter().map(|it| it.parse().unwrap_or(0.0)).collect();
    let mut accuracies = match truth {
        None => by_decisions(result, probabilities)?,
        Some(truth) => {
            let by_source = result.schema().contains(SOURCE) && column(truth, &[SOURCES[0], SOURCE]).is_ok();
            let names = row_names(result, &[id], if by_source { &[SOURCE] } else { &[] })?;
            let delivered = Delivered { table: result, names, probabilities };
            let truth = Truth::read(truth, id, by_source).map_err(|error| error.context("the truth"))?;
            match holds_members(&result.schema()) {
                true => delivered.measure_clusters(truth)?,
                false => delivered.measure_hits(truth, id)?,
            }
        }
    };
    // A review dataset also lists the pairs that were rejected.
    let lists_rejected_pairs = result.schema().contains("match_evidence");
    accuracies.retain(|accuracy| !(accuracy.is_as_delivered() && lists_rejected_pairs));
    Ok(accuracies)
}

fn by_decisions(result: &Batch, probabilities: Vec<f64>) -> Result<Vec<Accuracy>> {
    let decisions = texts(result, DECISION_COLUMNS[0]).unwrap_or_default();
    let decided = probabilities.into_iter().zip(&decisions).filter(|(_, decision)| !decision.is_empty());
    let pairs: Vec<(f64, bool)> = decided.map(|(chance, it)| (chance, it.eq_ignore_ascii_case("true"))).collect();
    if pairs.is_empty() {
        return Err(Error::new("no pair of this dataset has a decision").hint("review some first, or give `--truth`"));
    }
    Ok(evaluate::of_pairs(&pairs, pairs.iter().filter(|(_, same)| *same).count() as u64))
}

/// `claim` gives the probability of a pair that the result holds.
fn by_verdicts(verdicts: &[([RowName; 2], bool)], claim: impl Fn(&[RowName; 2]) -> Option<f64>) -> Vec<Accuracy> {
    let verdicts: HashMap<&[RowName; 2], bool> = verdicts.iter().map(|(pair, same)| (pair, *same)).collect();
    let claimed: Vec<(f64, bool)> = verdicts.iter().filter_map(|(pair, same)| Some((claim(pair)?, *same))).collect();
    evaluate::of_pairs(&claimed, verdicts.values().filter(|same| **same).count() as u64)
}

impl Delivered<'_> {
    fn entities<'t>(&self, truth: &'t HashMap<RowName, String>) -> Result<Vec<&'t String>> {
        let unknown = |row| Error::new("the truth has no row with this id").context(self.table.place(row));
        self.names.iter().enumerate().map(|(row, name)| truth.get(name).ok_or_else(|| unknown(row))).collect()
    }

    fn measure_hits(&self, truth: Truth, id: &str) -> Result<Vec<Accuracy>> {
        let hits = row_names(self.table, &[&format!("{HIT}{id}")], &[])?;
        let pairs = self.names.iter().cloned().zip(hits).map(<[RowName; 2]>::from).zip(self.probabilities.clone());
        let claims: HashMap<[RowName; 2], f64> = pairs.filter(|([_, (_, hit)], _)| !hit.is_empty()).collect();
        let measure = |is_right: &dyn Fn(&[RowName; 2]) -> bool, real: usize| {
            let judged: Vec<(f64, bool)> = claims.iter().map(|(pair, chance)| (*chance, is_right(pair))).collect();
            evaluate::of_pairs(&judged, real as u64)
        };
        Ok(match truth {
            Truth::Verdicts(verdicts) => by_verdicts(&verdicts, |pair| claims.get(pair).copied()),
            Truth::Matches(matches) => {
                let real: HashSet<[RowName; 2]> = matches.into_iter().collect();
                measure(&|pair| real.contains(pair), real.len())
            }
            Truth::Entities(entities) => {
                self.entities(&entities)?;
                // The ids that the result does not have on its left are those of the other table.
                let lefts: HashSet<&RowName> = self.names.iter().collect();
                let mut sides = HashMap::<&str, [usize; 2]>::new();
                for (name, entity) in &entities {
                    sides.entry(entity).or_default()[usize::from(lefts.contains(name))] += 1;
                }
                let real = sides.values().map(|[right, left]| right * left).sum();
                measure(&|[own, hit]| entities.get(own) == entities.get(hit), real)
            }
        })
    }

    /// Each row by its name, which no other may have.
    fn rows(&self) -> Result<HashMap<&RowName, usize>> {
        let mut rows = HashMap::new();
        match self.names.iter().enumerate().find(|&(row, name)| rows.insert(name, row).is_some()) {
            Some((row, _)) => {
                let error = Error::new("an earlier row has the same id").context(self.table.place(row));
                Err(error.hint("if ids repeat between sources, give the truth a column `source`"))
            }
            None => Ok(rows),
        }
    }

    fn measure_clusters(&self, truth: Truth) -> Result<Vec<Accuracy>> {
        let clusters = numbered(&column(self.table, &[CLUSTER])?);
        let rows = self.rows()?;
        let rows_of = |pair: &[RowName; 2]| Some([*rows.get(&pair[0])?, *rows.get(&pair[1])?]);
        let entities = match truth {
            Truth::Verdicts(verdicts) => {
                let together = |pair: &_| rows_of(pair).filter(|&[a, b]| clusters[a] == clusters[b]);
                let chance = |[a, b]: [usize; 2]| self.probabilities[a].min(self.probabilities[b]);
                return Ok(by_verdicts(&verdicts, |pair| together(pair).map(chance)));
            }
            Truth::Entities(entities) => numbered(&self.entities(&entities)?),
            Truth::Matches(matches) => {
                let unknown = || Error::new("the truth names a row that the result does not have");
                let pairs = matches.iter().map(|pair| rows_of(pair).ok_or_else(unknown));
                connected(self.names.len(), &pairs.collect::<Result<Vec<_>>>()?)
            }
        };
        let member =
            |row| Member { cluster: clusters[row], entity: entities[row], probability: self.probabilities[row] };
        Ok(evaluate::of_clusters(&(0..self.names.len()).map(member).collect::<Vec<_>>()))
    }
}

fn numbered<T: Eq + std::hash::Hash>(names: &[T]) -> Vec<usize> {
    let mut seen = IndexSet::new();
    names.iter().map(|name| seen.insert_full(name).0).collect()
}

/// For each row, one that stands for all the rows that the pairs join it to.
fn connected(rows: usize, pairs: &[[usize; 2]]) -> Vec<usize> {
    let mut parents: Vec<u32> = (0..rows as u32).collect();
    for pair in pairs {
        let [a, b] = pair.map(|row| root(&mut parents, row as u32));
        parents[a as usize] = b;
    }
    (0..rows as u32).map(|row| root(&mut parents, row) as usize).collect()
}

pub fn accuracy_report(accuracies: &[Accuracy]) -> Report {
    let threshold = |it: &Accuracy| if it.is_as_delivered() { "as delivered".into() } else { it.threshold.into() };
    let shares = |shares: [f64; 3]| shares.map(|share| ReportCell::from(format!("{share:.4}")));
    let of_pairs = |it: &Accuracy| {
        let counts = [it.claimed, it.claimed - it.right, it.real.saturating_sub(it.right)].map(ReportCell::from);
        [threshold(it)].into_iter().chain(counts).chain(shares([it.precision, it.recall, it.f1])).collect()
    };
    let mut report = Report::new("Accuracy by threshold");
    report.table(
        &["threshold", "pairs", "false", "missed", "precision", "recall", "F1"],
        accuracies.iter().map(of_pairs),
    );
    let of_rows = |it: &Accuracy| {
        let measures = it.b_cubed.map(|it| shares([it.precision, it.recall, it.f1]))?;
        Some([threshold(it)].into_iter().chain(measures).collect())
    };
    if accuracies.iter().any(|it| it.b_cubed.is_some()) {
        report.heading("Row by row (B-cubed)");
        report.table(&["threshold", "precision", "recall", "F1"], accuracies.iter().filter_map(of_rows));
    }
    report
}
