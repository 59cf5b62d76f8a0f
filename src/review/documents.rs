//! Review as matchID's clients see it: documents to search, and to update with a decision.

use serde::Deserialize;
use serde_json::{Map, Value as Json, json};
use utoipa::ToSchema;

use super::Review;
use super::desk::Decision;
use crate::connector::Dataset;
use crate::connector::cluster::as_index;
use crate::connector::decided::{DECISION_COLUMNS, decision_cells, stored};
use crate::error::{Error, ErrorKind, Result};
use crate::journal::lock;
use crate::search::ID;
use crate::state::Home;
use crate::state::decisions::{Ballot, Key, Ledger, PairHasher, PairId, Verdict, Via};
use crate::table::{Batch, Cell};

/// An update of Elasticsearch's, which may only decide or undo.
#[derive(Debug, Deserialize, ToSchema)]
pub struct DocumentUpdate {
    /// `validation_decision` and `validation_indecision`; a null decision undoes.
    #[schema(value_type = Option<Object>)]
    doc: Option<Map<String, Json>>,
    /// A script is never run. One that names the decision's fields to `remove` them undoes.
    script: Option<Json>,
}

impl DocumentUpdate {
    fn verdict(&self) -> Result<Verdict> {
        let [decision, _, indecision] = DECISION_COLUMNS;
        let refused =
            || Error::new("an update can only set or remove a decision").hint(format!("send `doc.{decision}`"));
        let Some(doc) = &self.doc else {
            let script = self.script.as_ref().map(Json::to_string).unwrap_or_default();
            return (script.contains("remove") && script.contains(decision))
                .then_some(Verdict::Undone)
                .ok_or_else(refused);
        };
        match (doc.get(decision), doc.get(indecision)) {
            _ if doc.keys().any(|name| !DECISION_COLUMNS.contains(&name.as_str())) => Err(refused()),
            (_, Some(Json::Bool(true))) => Ok(Verdict::Unsure),
            (Some(Json::Bool(true)), _) => Ok(Verdict::Same),
            (Some(Json::Bool(false)), _) => Ok(Verdict::Different),
            (Some(Json::Null), _) => Ok(Verdict::Undone),
            _ => Err(refused()),
        }
    }
}

/// Elasticsearch's answer to a search body, with any decisions in each `_source`.
pub fn search_documents(dataset: &Dataset, home: &Home, body: &Json) -> Result<Json> {
    let answers = dataset.searcher()?.search(body)?;
    let ledger = Ledger::load(home, &dataset.key)?;
    let key = ledger.key(|column| answers.documents.get(column).is_some()).cloned().unwrap_or_default();
    let hit = |(row, id)| {
        let mut source = answers.documents.record(row);
        source.extend(decision_fields(&ledger, id));
        source.retain(|_, value| !value.is_null());
        json!({"_id": source.shift_remove(ID), "_score": answers.scores.get(row), "_source": source})
    };
    let hits: Vec<Json> = PairHasher::new(&key).of_rows(&answers.documents).into_iter().enumerate().map(hit).collect();
    Ok(json!({"hits": {"total": {"value": answers.totals.first(), "relation": "eq"}, "hits": hits}}))
}

fn decision_fields(ledger: &Ledger, id: PairId) -> impl Iterator<Item = (String, Json)> {
    let cells = ledger.get(id).map(decision_cells).into_iter().flatten();
    DECISION_COLUMNS.iter().zip(cells).map(|(name, cell)| (name.to_string(), (&cell).into()))
}

impl Review {
    /// Copies the outcome of each ballot's pair into its documents, if the dataset is on a cluster.
    pub(super) fn annotate(&self, ballots: &[(Key, Ballot)]) -> Result<()> {
        let Some(index) = as_index(stored(&self.dataset)) else { return Ok(()) };
        // Held throughout, so that two votes on a pair reach the cluster in the order of the log.
        let _turn = lock(&self.desk.annotating);
        let board = self.board()?;
        let mut documents = Vec::new();
        for id in ballots.iter().map(|(key, ballot)| PairHasher::new(key).of(&ballot.values)) {
            let fields: Map<String, Json> = decision_fields(&board.ledger, id).collect();
            documents.extend(self.pairs.rows(id).map(|row| (self.pairs.text(row, ID).into_owned(), fields.clone())));
        }
        drop(board);
        index.annotate(&documents)
    }

    /// `id` is a document's `_id`, or a pair's id.
    pub fn update_document(&self, reviewer: &str, id: &str, update: &DocumentUpdate) -> Result<Json> {
        let row_in = |batch: &Batch| batch.get(ID)?.cells().position(|cell| cell == Cell::Text(id));
        let document = self.pairs.batches.iter().find_map(|batch| Some((batch, row_in(batch)?)));
        let place = document.or_else(|| Some(self.pairs.place(self.pairs.find(id.parse().ok()?)?)));
        let (batch, row) = place.ok_or_else(|| Error::of(ErrorKind::NotFound, "no document has this id"))?;
        let (key, verdict) = (self.pairs.key_at(batch, row), update.verdict()?);
        self.decide(reviewer, vec![Decision { key, verdict, request: None, settles: false, via: Via::Pair }])?;
        Ok(json!({"_id": id, "result": "updated"}))
    }
}
