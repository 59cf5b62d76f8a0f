//! The columns that a schema computes: cleaned, derived, and one for each check.

use std::collections::VecDeque;

use indexmap::IndexMap;

use super::checks::{ColumnCheck, Question};
use super::cleaner::{Cleaner, Cleaning};
use super::coerce::Handling;
use super::declaration::{DeclaredColumn, named};
use super::outcome::Outcome;
use super::unique::{self, UniqueCheck};
use super::{Stage, Verdicts};
use crate::config::{Node, Spanned};
use crate::error::{Error, Result, Span};
use crate::expr::{Bound, Expr};
use crate::quality::check::Check;
use crate::quality::finding::{Category, Finding, FindingId};
use crate::quality::flow::Flow;
use crate::quality::level::{Level, Thresholds};
use crate::quality::options::refuse;
use crate::quality::parser::{Kind, Parser};
use crate::quality::policy::OnFailure;
use crate::table::{Cell, Column, Name, Schema, Value};

/// A column to compute, before the names that it reads are resolved.
enum Wanted {
    Cleaned { source: Name, cleaner: Box<Cleaner> },
    Computed { expr: Expr, parser: Option<Box<Parser>>, owner: Name, on_error: OnFailure },
    Checked { source: Option<Name>, owner: Name, check: Box<ColumnCheck> },
}

enum Work {
    Clean { source: Name, prefixes: Option<Name>, cleaner: Box<Cleaner>, finding: FindingId },
    Compute { bound: Bound, parser: Option<Box<Parser>>, handling: Handling },
    CheckCells(Name, Check, Outcome),
    CheckRows(Name, Bound, Outcome),
    CheckUnique(Name, Outcome),
}

pub struct Computation {
    name: Name,
    reads: Vec<Name>,
    work: Work,
}

/// Gathers what the declaration asks for.
pub struct Preparation {
    /// Every column so far, raw or computed.
    pub columns: Schema,
    /// Each column of the output, and the one that it takes its cells from.
    pub output: Vec<(Name, Name)>,
    wanted: Vec<(Name, Span, Wanted)>,
}

impl Preparation {
    pub fn new(columns: Schema) -> Preparation {
        Preparation { columns, output: Vec::new(), wanted: Vec::new() }
    }

    /// An alias as it is written, or else `usual`, lengthened until it is free.
    fn claim(&mut self, alias: Option<&Spanned<String>>, mut usual: String) -> Result<Name> {
        if let Some(alias) = alias.filter(|alias| self.columns.contains(alias)) {
            return Err(Error::new(format!("there is already a column named `{}`", alias.value)).at(&alias.span));
        }
        while self.columns.contains(&usual) {
            usual.push('_');
        }
        let name: Name = alias.map_or(usual, |alias| alias.value.clone()).into();
        self.columns.add(name.clone());
        Ok(name)
    }

    pub fn add_column(&mut self, column: &DeclaredColumn, on_error: Option<OnFailure>) -> Result<()> {
        let (name, options, span) = (&column.name, &column.options, &column.node.span);
        let on_error = options.on_error.or(on_error).unwrap_or(OnFailure::Collect);
        let (mut shown, mut cleaned, mut kinds) = (vec![(name.clone(), name.clone())], None, [column.parser.kind; 2]);
        if let Some(source) = &options.derived {
            let parser = column.node.get("type").map(|_| column.parser.clone().into());
            self.wanted.push((
                name.clone(),
                span.clone(),
                Wanted::Computed { expr: Expr::parse(source)?, parser, owner: name.clone(), on_error },
            ));
        }
        if let Some(node) = &options.clean {
            let (cleaning, alias) = Cleaning::read(node)?;
            let target = self.claim(alias.as_ref(), format!("{name}_clean"))?;
            kinds[1] = Kind::String;
            let wanted = match cleaning {
                Cleaning::Custom(expr) => Wanted::Computed { expr, parser: None, owner: name.clone(), on_error },
                Cleaning::Builtin(cleaner) => {
                    kinds[1] = if let Cleaner::Typed(parser) = &*cleaner { parser.kind } else { Kind::String };
                    Wanted::Cleaned { source: name.clone(), cleaner }
                }
            };
            match alias {
                Some(_) => shown.push((target.clone(), target.clone())),
                None => shown[0].1 = target.clone(),
            }
            self.wanted.push((target.clone(), node.span.clone(), wanted));
            cleaned = Some(target);
        }
        // A temporary column leaves only what is made from it under another name.
        self.output.extend(shown.into_iter().skip(usize::from(!column.is_saved())));
        let checks = options.checks.iter().map(|node| {
            let (check, options) = named(node)?;
            let check = ColumnCheck::read(&check, &options, kinds)?;
            let source = match check.common.check_on_cleaned {
                true => cleaned
                    .clone()
                    .ok_or_else(|| refuse(&options, "check_on_cleaned", "needs the column to have a `clean`"))?,
                false => name.clone(),
            };
            self.add_check(node, Some(source), name.clone(), check)
        });
        Error::all(checks).map(drop)
    }

    pub fn add_check(&mut self, node: &Node, source: Option<Name>, owner: Name, check: ColumnCheck) -> Result<()> {
        let name = self.claim(check.common.alias.as_ref(), format!("{owner}_{}", check.name))?;
        self.output.extend(check.common.alias.as_ref().map(|_| (name.clone(), name.clone())));
        self.wanted.push((name, node.span.clone(), Wanted::Checked { source, owner, check: check.into() }));
        Ok(())
    }

    /// The computations, each after those that it reads.
    pub fn resolve(&mut self, verdicts: &mut Verdicts) -> Result<Vec<Computation>> {
        let spans: Vec<Span> = self.wanted.iter().map(|(_, span, _)| span.clone()).collect();
        let planned = std::mem::take(&mut self.wanted)
            .into_iter()
            .map(|(name, _, wanted)| wanted.plan(name, &self.columns, verdicts));
        let mut waiting: VecDeque<(Computation, Span)> = Error::all(planned)?.into_iter().zip(spans).collect();
        let mut unknown: foldhash::HashSet<Name> =
            waiting.iter().map(|(computation, _)| computation.name.clone()).collect();
        let mut ordered = Vec::new();
        while let Some((first, span)) = waiting.front() {
            let ready = waiting
                .iter()
                .position(|(computation, _)| !computation.reads.iter().any(|name| unknown.contains(name)));
            let Some(ready) = ready else {
                let message = format!("`{}` cannot be computed: columns depend on each other in a circle", first.name);
                return Err(Error::new(message).at(span));
            };
            let Some((computation, _)) = waiting.remove(ready) else { break };
            unknown.remove(&computation.name);
            ordered.push(computation);
        }
        Ok(ordered)
    }
}

impl Wanted {
    fn plan(self, name: Name, columns: &Schema, verdicts: &mut Verdicts) -> Result<Computation> {
        let (reads, work) = match self {
            Wanted::Cleaned { source, cleaner } => {
                let prefixes =
                    cleaner.prefix_column().map(|name| name.check(|name| columns.resolve(name))).transpose()?;
                if let Cleaner::Typed(parser) = &*cleaner {
                    verdicts.watches.push((Stage::Prepare, source.clone(), parser.watch.clone()));
                }
                let finding = Finding::new("not_cleaned", &source, Category::Replaced, "not readable by the cleaner");
                let finding =
                    verdicts.declare(Stage::Prepare, finding.with_thresholds(Thresholds::any(Level::Warning)), None);
                (
                    [source.clone()].into_iter().chain(prefixes.clone()).collect(),
                    Work::Clean { source, prefixes, cleaner, finding },
                )
            }
            Wanted::Computed { expr, parser, owner, on_error } => {
                let bound = expr.bind(columns)?;
                let handling = Handling::declare(
                    verdicts,
                    Stage::Prepare,
                    on_error,
                    ("failed_expression", &owner),
                    "the expression failed",
                );
                (bound.columns().to_vec(), Work::Compute { bound, parser, handling })
            }
            Wanted::Checked { source, owner, check } => {
                let removes = check.common.remove_row_on_fail;
                let category = if removes { Category::Quarantined } else { Category::Ignored };
                let finding =
                    Finding::new(check.name, &owner, category, check.reason).with_thresholds(check.thresholds);
                let outcome =
                    Outcome { finding: verdicts.declare(Stage::Validate, finding, check.common.message), removes };
                let source = source.unwrap_or_default();
                match check.question {
                    Question::Cell(check) => (vec![source.clone()], Work::CheckCells(source, check, outcome)),
                    Question::Unique => (vec![source.clone()], Work::CheckUnique(source, outcome)),
                    Question::Row(expr) => {
                        let bound = expr.bind(columns)?;
                        (bound.columns().to_vec(), Work::CheckRows(source, bound, outcome))
                    }
                }
            }
        };
        Ok(Computation { name, reads, work })
    }
}

impl Computation {
    /// For a check that removes its failing rows: its column, and its finding.
    pub fn removal(&self) -> Option<(Name, FindingId)> {
        match &self.work {
            Work::CheckCells(.., outcome) | Work::CheckRows(.., outcome) | Work::CheckUnique(_, outcome) => {
                outcome.removes.then(|| (self.name.clone(), outcome.finding))
            }
            _ => None,
        }
    }

    /// A cleaner's parser, and the column that it reads.
    pub fn parser(&mut self) -> Option<(&Name, &mut Parser)> {
        let Work::Clean { source, cleaner, .. } = &mut self.work else { return None };
        if let Cleaner::Typed(parser) = &mut **cleaner { Some((source, parser)) } else { None }
    }

    /// The `unique` checks wait for each other, until something reads a verdict of theirs or may remove rows.
    pub fn apply_all(computations: Vec<Computation>, mut flow: Flow) -> Result<Flow> {
        let mut waiting = IndexMap::new();
        for computation in computations {
            let removes_rows = matches!(&computation.work, Work::Compute { handling, .. } if handling.removes_rows());
            if removes_rows || computation.reads.iter().any(|name| waiting.contains_key(name)) {
                flow = unique::apply(std::mem::take(&mut waiting).into_values(), flow)?;
            }
            flow = computation.apply(flow, &mut waiting);
        }
        unique::apply(waiting.into_values(), flow)
    }

    /// A `unique` check only joins those that are `waiting`, under the name of its verdicts.
    fn apply(self, flow: Flow, waiting: &mut IndexMap<Name, UniqueCheck>) -> Flow {
        let name = self.name;
        match self.work {
            Work::Clean { source, prefixes, cleaner, finding } => flow.each(move |batch| {
                let (cleaned, mut unreadable) = cleaner.clean(&batch.rows, &source, prefixes.as_ref())?;
                unreadable.retain(|row| !batch.marks.removed[*row as usize]);
                batch.note(finding, &unreadable, &source, None);
                batch.rows.set(name.clone(), cleaned);
                Ok(())
            }),
            Work::Compute { bound, parser, handling } => flow.each(move |batch| {
                let (computed, failures) = bound.evaluate(&batch.rows)?;
                let (cells, mut failing) = parser
                    .as_ref()
                    .map_or((computed.clone(), Vec::new()), |parser| parser.parse_column(&computed, |_| false));
                // An expression that fails on a null gives a null, as in SQL.
                let read = Error::all(bound.columns().iter().map(|name| batch.rows.column(name)))?;
                let rows = failures.iter().map(|failure| failure.row);
                failing.extend(
                    rows.filter(|row| read.iter().all(|column| column.cell(*row) != Cell::Null)).map(|row| row as u32),
                );
                failing.sort_unstable();
                batch.rows.set(name.clone(), cells);
                handling.settle(batch, &name, failing)
            }),
            Work::CheckCells(source, check, outcome) => flow.each(move |batch| {
                let failing = check.failing(batch.rows.column(&source)?)?;
                outcome.record(batch, &name, &source, failing);
                Ok(())
            }),
            Work::CheckRows(source, bound, outcome) => flow.each(move |batch| {
                let failing = bound
                    .test(&batch.rows)?
                    .0
                    .into_iter()
                    .zip(0..)
                    .filter(|(holds, _)| !holds)
                    .map(|(_, row)| row)
                    .collect();
                outcome.record(batch, &name, &source, failing);
                Ok(())
            }),
            Work::CheckUnique(source, outcome) => {
                waiting.insert(name.clone(), UniqueCheck { source, name: name.clone(), outcome });
                // Its column takes its place now, for the snapshots.
                flow.each(move |batch| {
                    batch.rows.set(name.clone(), Column::repeat(&Value::Null, batch.rows.len()));
                    Ok(())
                })
            }
        }
    }
}
