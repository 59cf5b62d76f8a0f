//! Whether training can be trusted. Its result is held against a view of the rows that owes it nothing.

use serde::Serialize;

use super::candidates::Pair;
use super::job::Scored;
use super::level::{Level, Outcome};
use super::resolve::{Edge, Reservation};
use super::{Model, Role, Subject};

/// A check speaks only if it concerns this many pairs.
const FEWEST_PAIRS: usize = 10;
/// Training is in doubt if it rejects this share of the plain matches.
const MOST_REJECTED: f64 = 0.4;
/// It is also in doubt if this share of its matches have too little in common.
const MOST_UNLIKE: f64 = 0.5;
/// People have vouched for such matches once they have confirmed this many.
const FEWEST_CONFIRMED: usize = 3;
/// How many pairs are looked at to find the field that is to blame.
const EXAMINED: usize = 500;

#[derive(Clone, Debug, Serialize, serde::Deserialize, utoipa::ToSchema)]
#[schema(as = MatchDoubt)]
pub struct Doubt {
    /// The label of the field that is in doubt.
    pub field: String,
    /// What was seen, in a sentence.
    pub words: String,
}

/// `plain` are pairs of rows that are nearly identical, whatever their columns are taken to hold.
pub fn doubts(scored: &Scored, plain: &[Pair]) -> Vec<Doubt> {
    rejected_plain_matches(scored, plain).into_iter().chain(unlike_matches(scored)).collect()
}

/// The field with the highest total of `blame` over some pairs.
fn most_to_blame(scored: &Scored, pairs: &[Pair], blame: impl Fn(usize, &[Outcome]) -> f32) -> String {
    let fields = &scored.model().fields;
    let compared: Vec<_> =
        pairs.iter().step_by(pairs.len().div_ceil(EXAMINED)).map(|&pair| scored.compare(pair)).collect();
    let total = |&field: &usize| compared.iter().map(|outcomes| blame(field, outcomes)).sum::<f32>();
    let worst = (0..fields.len()).max_by(|a, b| total(a).total_cmp(&total(b)));
    fields[worst.unwrap_or(0)].field.label.clone()
}

fn rejected_plain_matches(scored: &Scored, plain: &[Pair]) -> Option<Doubt> {
    let pairs = plain.iter().map(|&rows| scored.records_of(rows));
    let open: Vec<Pair> =
        pairs.filter(|&pair| pair.0 != pair.1 && scored.constraints.verdict(pair).is_none()).collect();
    // A row that found a better match has not been missed.
    let is_matched = |probe: u32| {
        let first = scored.edges.partition_point(|edge| edge.pair.0 < probe);
        scored.edges[first..].iter().take_while(|edge| edge.pair.0 == probe).any(|edge| edge.weight > 0.0)
    };
    let model = scored.model();
    let spec = model.spec();
    // Neighbours, monthly payments and twins are nearly identical, and rightly kept apart.
    let tells_apart = |(at, outcome): (usize, &Outcome)| match spec.subject {
        _ if !spec.defines(at) => false,
        Subject::Address | Subject::Event => outcome.level > Level::Equal,
        _ => matches!(spec.fields[at].role, Role::GivenName | Role::FullName) && outcome.level.differs(),
    };
    let is_told_apart = |pair: Pair| scored.compare(pair).iter().enumerate().any(tells_apart);
    let rejected: Vec<Pair> =
        open.iter().copied().filter(|&pair| !is_matched(pair.0) && !is_told_apart(pair)).collect();
    let is_identical = |&pair: &Pair| scored.compare(pair).iter().all(|outcome| outcome.level <= Level::Equal);
    let is_telling = rejected.len() >= FEWEST_PAIRS || rejected.iter().any(is_identical);
    if !is_telling || (rejected.len() as f64) < MOST_REJECTED * plain.len() as f64 {
        return None;
    }
    let field = most_to_blame(scored, &rejected, |field, outcomes| -scored.scorer.weigh(field, outcomes).ratio.log2());
    let words = format!(
        "of {} sampled pairs of rows that are nearly identical, {} came out unmatched, mostly because of `{field}`",
        plain.len(),
        rejected.len()
    );
    Some(Doubt { field, words })
}

fn unlike_matches(scored: &Scored) -> Option<Doubt> {
    let of_probes = scored.edges.chunk_by(|a, b| a.pair.0 == b.pair.0);
    let best = of_probes.filter_map(|rivals| rivals.iter().min_by(|a, b| a.firmness(b)));
    let matches: Vec<&Edge> = best.filter(|edge| edge.weight > 0.0).collect();
    let is_unlike =
        |edge: &&&Edge| matches!(edge.reservation, Some(Reservation::LittleInCommon | Reservation::Conflict));
    let unlike: Vec<Pair> = matches.iter().filter(is_unlike).map(|edge| edge.pair).collect();
    let confirmed = unlike.iter().filter(|&&pair| scored.constraints.verdict(pair) == Some(true)).count();
    let is_telling = unlike.len() >= FEWEST_PAIRS && confirmed < FEWEST_CONFIRMED;
    if !is_telling || (unlike.len() as f64) < MOST_UNLIKE * matches.len() as f64 {
        return None;
    }
    let weight = |field: usize, outcomes: &[Outcome]| scored.scorer.weigh(field, outcomes).ratio.log2();
    let conflicts = matches.iter().filter(|edge| edge.reservation == Some(Reservation::Conflict)).count();
    let (how, field) = match 2 * conflicts > unlike.len() {
        true => ("disagree on", most_to_blame(scored, &unlike, |field, outcomes| -weight(field, outcomes))),
        false => ("have little in common besides", most_to_blame(scored, &unlike, weight)),
    };
    let words = format!("{} of {} matches {how} `{field}`", unlike.len(), matches.len());
    Some(Doubt { field, words })
}

/// The model with the fields in doubt marked, if there are any.
pub fn distrusting(model: &Model, doubts: &[Doubt]) -> Option<Model> {
    let mut model = (!doubts.is_empty()).then(|| model.clone())?;
    for field in &mut model.fields {
        field.in_doubt = doubts.iter().any(|doubt| doubt.field == field.field.label);
    }
    Some(model)
}
