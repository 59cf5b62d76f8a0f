//! The result of `link` or `dedupe`, and what can be asked of it.

use std::path::Path;

use serde_json::{Map, Value as Json, json};

use super::call::{Call, Environment, Finished, Input, whole};
use super::matching::MatchOptions;
use crate::connector::decided::CLUSTER;
use crate::connector::folder::AsideFile;
use crate::error::{Error, Result};
use crate::link::evaluate::Accuracy;
use crate::link::{Model, Rows, Spec};
use crate::step::link::answers::IDS;
use crate::step::link::inspect::{ExplainRequest, Explanation};
use crate::step::link::kept::{Cluster, KeptMatch};
use crate::table::Batch;
use crate::workspace::evaluation::evaluate;

/// What was asked for.
pub(super) struct Request {
    pub step: &'static str,
    pub input: Input,
    /// The other tables to match, by the names that `arguments` has for them.
    pub others: Vec<(String, Input)>,
    pub arguments: Json,
    pub shared: MatchOptions,
}

/// What [`link`](crate::link()) and [`dedupe`](crate::dedupe) give. It keeps the scored pairs, so asking about them
/// matches nothing again.
pub struct Matched {
    /// The rows with their new columns, and the report. With `entities`, its output `changes` has the merges and splits.
    pub finished: Finished,
    pub(super) kept: Option<KeptMatch>,
    pub(super) request: Request,
}

impl Matched {
    /// Every row, with its hit or its cluster.
    pub fn rows(&self) -> Batch {
        whole(&self.finished.rows)
    }

    fn kept(&self) -> Result<&KeptMatch> {
        self.kept.as_ref().ok_or_else(|| {
            let error = Error::new("no rows were compared in memory");
            error.hint("a table is empty or blank, or the candidates came from an index")
        })
    }

    /// The column that names the rows on each side, whether it was given or found.
    pub fn id_columns(&self) -> [Option<&str>; 2] {
        self.kept.as_ref().map(KeptMatch::id_columns).unwrap_or_default()
    }

    /// What was learned.
    pub fn model(&self) -> Result<Model> {
        Ok(self.kept()?.model())
    }

    /// Writes it as a file that `model` reads, here and in a recipe.
    pub fn save_model(&self, path: &Path) -> Result<()> {
        AsideFile::replace(path, self.model()?.to_json()?)
    }

    /// What was compared.
    pub fn spec(&self) -> Result<Spec> {
        Ok(self.model()?.spec())
    }

    /// The accepted and the doubtful pairs, with the weight that each field gave. Of clusters, they are the links
    /// that hold each together.
    pub fn pairs(&self) -> Result<Rows> {
        Ok(self.kept()?.pairs())
    }

    /// The pairs whose answers would teach most. With `review_verdict` filled in, they are [`MatchOptions::labels`].
    pub fn questions(&self, count: usize) -> Result<Batch> {
        Ok(self.kept()?.questions(count))
    }

    /// A random sample of pairs. With `review_verdict` filled in, it is a [`MatchOptions::audit`].
    pub fn audit(&self, size: Option<usize>, seed: u64) -> Result<Batch> {
        Ok(self.kept()?.audit(size, seed))
    }

    /// Why two rows did or did not match. Each is named by its id, or else its number from 1, or `SOURCE:ID`.
    pub fn explain(&self, id: &str, hit_id: &str) -> Result<Explanation> {
        let request = ExplainRequest { pair: Some([id.to_owned(), hit_id.to_owned()]), ..ExplainRequest::default() };
        self.kept()?.inspect(|inspected| inspected.explain(&request))
    }

    /// The accepted links with the least probability.
    pub fn weakest(&self, count: usize) -> Result<Explanation> {
        let request = ExplainRequest { weakest: count, ..ExplainRequest::default() };
        self.kept()?.inspect(|inspected| inspected.explain(&request))
    }

    /// The cluster that a row is in.
    pub fn cluster(&self, id: &str) -> Result<Cluster> {
        self.kept()?.cluster(id)
    }

    /// Precision and recall, as delivered and at higher thresholds. `truth` has the columns `id` and `entity`, or
    /// `id`, `hit_id` and perhaps `review_verdict`.
    pub fn evaluate(&self, truth: impl Into<Input>) -> Result<Vec<Accuracy>> {
        let kept = self.kept()?;
        let truth = kept.with_plain_ids(whole(&truth.into().read(&self.environment())?));
        evaluate(&kept.delivered(), Some(&truth), IDS[0])
    }

    /// One row for each cluster. `options` are those of the step `merge`: `rules` and `default`.
    pub fn entities(&self, options: &Map<String, Json>) -> Result<Finished> {
        let prefix = self.request.arguments["prefix"].as_str().unwrap_or_default();
        let mut arguments = json!(options);
        arguments["by"] = json!(format!("{prefix}{CLUSTER}"));
        arguments["id"] = json!(self.id_columns()[0]);
        let environment = Environment::default();
        let mut call = Call::new("merge", &environment)?;
        call.input(&self.finished.rows.clone().into())?.captures_rows().run_step("merge", arguments)
    }

    /// That of the call, with a journal of its own.
    pub(super) fn environment(&self) -> Environment {
        Environment { workspace: self.request.shared.environment.workspace.clone(), ..Environment::default() }
    }
}
