//! The queries of a join, sent together in multi-searches.

use std::io::Write;
use std::ops::Range;

use elasticsearch::http::Method;
use serde::Deserialize;
use serde_json::json;

use super::client::in_path;
use super::hits::{Hits, Page, to_batch};
use super::indexes::Stored;
use super::target::{Cluster, RANK};
use crate::connector::service::{Failure, on_threads};
use crate::error::{Error, Result};
use crate::journal::Journal;
use crate::search::{Answers, Prepared, Searcher, Template};
use crate::table::{Batch, Origin, RowFailure, Sources};

struct Search {
    cluster: Cluster,
    stored: Stored,
    template: Template,
}

#[derive(Deserialize)]
struct Reply {
    responses: Vec<Page>,
}

impl Searcher for Cluster {
    fn prepare(&self, template: &Template) -> Result<Box<dyn Prepared>> {
        let stored = self.readable()?;
        Ok(Box::new(Search { cluster: self.clone(), stored, template: template.clone() }))
    }
}

impl Search {
    fn write_query(&self, rows: &Batch, row: usize, out: &mut Vec<u8>) -> Result<()> {
        let mut query = self.template.render(rows, row);
        self.stored.names.translate(&mut query);
        let body =
            query.as_object_mut().ok_or_else(|| Error::new("a search body is a map").at(&self.template.body.span))?;
        body.insert("track_total_hits".into(), true.into());
        if body.contains_key("sort") {
            body.insert("track_scores".into(), true.into());
        } else if self.stored.is_ours && !body.contains_key("rescore") {
            body.insert("sort".into(), json!(["_score", RANK]));
        }
        Ok(writeln!(out, "{{}}\n{query}")?)
    }

    /// Asks again for the answers that the cluster was too busy to give.
    fn ask(&self, rows: &Batch, range: Range<usize>) -> Result<Vec<Result<Hits, RowFailure>>> {
        let client = &self.cluster.client;
        // With several shards, each would otherwise score by its own word counts.
        let path = format!("{}/_msearch?search_type=dfs_query_then_fetch", in_path(&self.stored.visible));
        let mut answers: Vec<_> = range.clone().map(|_| Ok(Hits::default())).collect();
        let mut waiting: Vec<usize> = range.clone().collect();
        client.retrying(&Journal::default(), || {
            let mut body = Vec::new();
            waiting.iter().try_for_each(|&row| self.write_query(rows, row, &mut body))?;
            let reply: Reply = client.parse(&client.attempt(Method::Post, &path, Some(body.into()))?)?;
            if reply.responses.len() != waiting.len() {
                return Err(Error::new(format!("{}: a search's answer left out some rows", client.label)).into());
            }
            let (mut again, mut busy) = (Vec::new(), None);
            for (&row, page) in waiting.iter().zip(reply.responses) {
                let is_own_fault = page.has_invalid_value();
                match self.cluster.whole(page) {
                    Ok(page) => answers[row - range.start] = Ok(page.hits),
                    Err(Failure::Lasting(error)) if is_own_fault => {
                        answers[row - range.start] = Err(RowFailure { row, error })
                    }
                    Err(Failure::Lasting(error)) => return Err(error.context(rows.place(row)).into()),
                    Err(passing) => {
                        again.push(row);
                        busy = Some(passing);
                    }
                }
            }
            waiting = again;
            busy.map_or(Ok(()), Err)
        })?;
        Ok(answers)
    }
}

impl Prepared for Search {
    fn answer(&self, rows: &Batch) -> Result<Answers> {
        let Cluster { chunk_search, threads, .. } = self.cluster;
        let ranges = (0..rows.len())
            .step_by(chunk_search)
            .map(|start| start..rows.len().min(start.saturating_add(chunk_search)));
        // Every core is here with a batch of its own.
        let threads = threads.div_ceil(rayon::current_num_threads()).max(2.min(threads));
        let (mut answers, mut hits) = (Answers::default(), Vec::new());
        for answer in on_threads(threads, ranges, |range| self.ask(rows, range))?.into_iter().flatten() {
            let answer = answer.map_err(|failure| answers.failures.push(failure)).unwrap_or_default();
            answers.totals.push(answer.total.value);
            hits.extend(answer.hits);
            answers.ends.push(hits.len());
        }
        answers.scores = hits.iter().map(|hit| hit.score.unwrap_or_default()).collect();
        answers.documents = to_batch(&hits, &self.stored, Sources::default(), vec![Origin::default(); hits.len()]);
        Ok(answers)
    }
}
