//! Chains a plan's steps onto a stream, and keeps the count of what each did to the rows.

use std::sync::{Arc, Mutex};

use super::plan::{Plan, Planner};
use super::report::StepReport;
use super::unfold::Call;
use crate::connector::{Catalog, Staged};
use crate::error::{Error, Result};
use crate::format::Spool;
use crate::journal::{Journal, lock};
use crate::step::link::inspect::Inspector;
use crate::step::link::kept::MatchSlot;
use crate::step::link::part::Part;
use crate::step::{Ledger, RunContext, StepContext};
use crate::table::Stream;

pub struct Pipeline {
    pub run: Arc<RunContext>,
    steps: Vec<(Call, Arc<Mutex<Ledger>>)>,
    /// Counts the rows that enter the first step, and those that leave the last.
    pub ends: Arc<Mutex<Ledger>>,
}

impl Pipeline {
    /// An empty `run_id` makes a test run.
    pub fn new(
        catalog: &Catalog,
        plan: &Plan,
        run_id: &str,
        journal: &Journal,
        inspector: Option<Inspector>,
        last_match: Option<MatchSlot>,
    ) -> Pipeline {
        Pipeline::of(RunContext {
            run_id: run_id.to_owned(),
            concealed: plan.concealed.clone(),
            inspector,
            last_match,
            kept: if run_id.is_empty() { Default::default() } else { super::matches::keeping(plan) },
            ..RunContext::on_trial(catalog, &plan.name, journal)
        })
    }

    /// For some steps of a recipe, which write nothing.
    pub fn on_trial(catalog: &Catalog, recipe: &str, journal: &Journal) -> Pipeline {
        Pipeline::of(RunContext::on_trial(catalog, recipe, journal))
    }

    fn of(run: RunContext) -> Pipeline {
        Pipeline { run: Arc::new(run), steps: Vec::new(), ends: Arc::default() }
    }

    /// Before any step is applied.
    pub fn match_as(&mut self, part: Option<Arc<Part>>) {
        if let Some(run) = Arc::get_mut(&mut self.run) {
            run.part = part;
        }
    }

    pub fn start(&self, rows: Stream) -> Stream {
        let journal = self.run.journal.clone();
        self.counted(rows, &self.ends, move |ledger, rows| {
            journal.count_rows(rows as usize);
            ledger.rows_in += rows;
        })
    }

    pub fn end(&self, rows: Stream) -> Result<Stream> {
        Ok(self.counted(self.closed(rows)?, &self.ends, |ledger, rows| ledger.rows_out += rows))
    }

    pub fn closed(&self, rows: Stream) -> Result<Stream> {
        Spool::close(&self.run.catalog.home, rows)
    }

    /// Each step is planned again, now that the columns that reach it are known for certain.
    pub fn apply<'a>(&mut self, mut rows: Stream, calls: impl IntoIterator<Item = &'a Call>) -> Result<Stream> {
        let run = self.run.clone();
        let planner = Planner::new(&run.catalog);
        for call in calls {
            let Some(step) = call.declaration else { continue };
            rows = self.closed(rows)?;
            let planned =
                planner.with_planning(&call.span, rows.schema(), |planning| (step.plan)(&call.arguments, planning))?;
            let ledger = Arc::<Mutex<Ledger>>::default();
            self.steps.push((call.clone(), ledger.clone()));
            let context = StepContext {
                run: run.clone(),
                number: self.steps.len(),
                span: call.span.clone(),
                on_error: call.on_error,
                journal: run.journal.with("step", call.label.as_str()),
                ledger: ledger.clone(),
            };
            rows = (planned.work)(self.counted(rows, &ledger, |ledger, rows| ledger.rows_in += rows), context)?;
            rows = self.counted(rows, &ledger, |ledger, rows| ledger.rows_out += rows);
        }
        Ok(rows)
    }

    /// Also holds each batch to its stream's columns, and notices a request to stop.
    fn counted(
        &self,
        rows: Stream,
        ledger: &Arc<Mutex<Ledger>>,
        count: impl Fn(&mut Ledger, u64) + Send + Sync + 'static,
    ) -> Stream {
        let (schema, ledger, journal) = (rows.schema().clone(), ledger.clone(), self.run.journal.clone());
        rows.map(schema.clone(), move |batch| {
            journal.check()?;
            count(&mut lock(&ledger), batch.len() as u64);
            Ok(if schema.is_open() { batch } else { batch.select(&schema) })
        })
    }

    /// Lets every step so far conclude, even after one has failed, then checks that no row is unaccounted for.
    pub fn finish(&self) -> Result<()> {
        let finishers = std::mem::take(&mut *lock(&self.run.finishers));
        Error::all(finishers.into_iter().map(|finish| finish()))?;
        self.steps.iter().try_for_each(|(call, ledger)| {
            let ledger = lock(ledger);
            let (added, removed) = (ledger.added.values().sum::<u64>(), ledger.removed.values().sum::<u64>());
            if ledger.rows_in + added == ledger.rows_out + removed {
                return Ok(());
            }
            let counts = format!("{} in, {added} added, {removed} removed, {} out", ledger.rows_in, ledger.rows_out);
            Err(Error::new(format!("this step's rows do not add up ({counts})")).at(&call.span))
        })
    }

    pub fn staged(&self) -> Vec<Box<dyn Staged>> {
        let mut staged = std::mem::take(&mut *lock(&self.run.staged));
        staged.append(&mut lock(&self.run.kept.versions));
        staged
    }

    pub fn reports(&self) -> Vec<StepReport> {
        self.steps.iter().map(|(call, ledger)| StepReport::new(call, &mut lock(ledger))).collect()
    }

    /// Every row that `on_error` dealt with: its step, place and message.
    pub fn failures(&self) -> Vec<[String; 3]> {
        let of_step = |(call, ledger): &(Call, Arc<Mutex<Ledger>>)| {
            let mut failures = lock(ledger).failures.clone();
            failures.sort();
            failures.into_iter().map(|(_, place, message)| [call.label.clone(), place, message]).collect::<Vec<_>>()
        };
        self.steps.iter().flat_map(of_step).collect()
    }
}

impl Drop for Pipeline {
    /// Finishers hold their step's context, which holds them; and staged rows must be discarded now.
    fn drop(&mut self) {
        drop((std::mem::take(&mut *lock(&self.run.finishers)), self.staged()));
    }
}
