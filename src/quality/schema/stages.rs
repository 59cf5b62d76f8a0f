//! A declaration planned against its input, and run stage by stage.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;

use super::checks::{ColumnCheck, TableCheck};
use super::coerce::Coercion;
use super::declaration::{Declaration, DeclaredColumn, ExtraColumns, named};
use super::outcome::PASS;
use super::prepare::{Computation, Preparation};
use super::{Stage, Verdicts, normalise};
use crate::error::{Error, Result};
use crate::format::Spool;
use crate::journal::lock;
use crate::quality::flow::Flow;
use crate::quality::inspection::SPOOL_BUDGET;
use crate::quality::parser::{Kind, Parser};
use crate::table::{Cell, Column, Name, Schema, Value};
use crate::text::votes::Votes;

/// The rows as each stage left them, by file name.
pub type Snapshots = Arc<Mutex<Vec<(&'static str, Spool)>>>;

pub struct Stages {
    pub output: Schema,
    /// Every column that the stages name, computed ones too.
    pub working: Schema,
    sources: IndexMap<Name, Option<Name>>,
    /// Those that count as data: declared, and not `meta`.
    data: Vec<Name>,
    has_data: Arc<AtomicBool>,
    coercions: Vec<Coercion>,
    computations: Vec<Computation>,
    refined: Vec<(Name, Name)>,
}

impl Stages {
    /// Every mistake is reported at once.
    pub fn plan(schema: &Declaration, input: &Schema) -> Result<(Stages, Verdicts)> {
        let within = |name: &str, error: Error| error.context(format!("column `{name}`"));
        let mut names = Schema::default();
        let declared = Error::all(schema.columns.0.iter().map(|(name, node)| {
            if names.contains(name) {
                return Err(Error::new(format!("`{}` is declared twice", name.value)).at(&name.span));
            }
            names.add(name.as_str());
            DeclaredColumn::read(name, node).map_err(|error| within(name, error))
        }))?;
        let read: Vec<&DeclaredColumn> = declared.iter().filter(|column| column.options.derived.is_none()).collect();
        if read.is_empty() {
            return Err(Error::new("`columns` declares no column of the input"));
        }
        let sensitivities = declared
            .iter()
            .filter_map(|column| Some((column.name.to_string(), column.options.sensitivity.clone()?.into())));
        let (name, strict) = (schema.name.clone(), schema.strict.unwrap_or(true));
        let mut verdicts = Verdicts { name, strict, sensitivities: sensitivities.collect(), ..Verdicts::default() };

        let sources = normalise::plan(&read, input, schema.extra_columns, &mut verdicts)?;
        let is_open = input.is_open() && schema.extra_columns == ExtraColumns::Keep;
        let normalised = Schema::new(sources.keys().cloned()).with_open(is_open);
        let coercions = read.iter().map(|column| {
            Coercion::plan(column, schema, &normalised, &mut verdicts).map_err(|error| within(&column.name, error))
        });
        let coercions = Error::all(coercions)?;

        let mut preparation = Preparation::new(normalised.with(names.names().cloned()));
        Error::all(declared.iter().map(|column| {
            preparation.add_column(column, schema.on_error).map_err(|error| within(&column.name, error))
        }))?;
        preparation
            .output
            .extend(sources.keys().filter(|name| !names.contains(name)).map(|name| (name.clone(), name.clone())));
        Error::all(schema.checks.iter().map(|node| match named(node)? {
            (name, options) if name.as_str() == "custom" => preparation.add_check(
                node,
                None,
                Name::default(),
                ColumnCheck::read(&name, &options, [Kind::String; 2])?,
            ),
            (name, options) => TableCheck::read(&name, &options).map(|check| verdicts.table_checks.push(check)),
        }))?;
        let stages = Stages {
            computations: preparation.resolve(&mut verdicts)?,
            output: Schema::new(preparation.output.iter().map(|(name, _)| name.clone())).with_open(is_open),
            working: preparation.columns,
            refined: preparation.output,
            data: read.iter().filter(|column| !column.options.meta).map(|column| column.name.clone()).collect(),
            has_data: verdicts.has_data.clone(),
            sources,
            coercions,
        };
        Ok((stages, verdicts))
    }

    /// The parsers that read raw text and wait for their column to settle its spelling.
    fn unsettled(&mut self) -> Vec<(Name, &mut Parser)> {
        let typed: foldhash::HashSet<Name> = self
            .coercions
            .iter()
            .filter(|column| column.parser.kind != Kind::String)
            .map(|column| column.name.clone())
            .collect();
        let casts = self.coercions.iter_mut().map(|column| (&column.name, &mut column.parser));
        let cleaners =
            self.computations.iter_mut().filter_map(Computation::parser).filter(|(source, _)| !typed.contains(*source));
        casts
            .chain(cleaners)
            .filter(|(_, parser)| parser.is_unsettled())
            .map(|(name, parser)| (name.clone(), parser))
            .collect()
    }

    /// Reads every row first, if a spelling has to be settled.
    fn settle(&mut self, flow: Flow) -> Result<Flow> {
        let unsettled = self.unsettled();
        if unsettled.is_empty() {
            return Ok(flow);
        }
        let voters: Vec<(Name, Parser)> =
            unsettled.iter().map(|(name, parser)| (name.clone(), (*parser).clone())).collect();
        let totals = Arc::new(Mutex::new(vec![Votes::default(); voters.len()]));
        let shared = totals.clone();
        let counted = flow.each(move |batch| {
            let votes = Error::all(voters.iter().map(|(name, parser)| Ok(parser.votes(batch.rows.column(name)?))))?;
            lock(&shared).iter_mut().zip(votes).for_each(|(total, votes)| total.merge(votes));
            Ok(())
        });
        let (flow, totals) = (counted.survey(|_| Ok(()))?, lock(&totals).clone());
        let settled = unsettled.into_iter().zip(&totals).map(|((name, parser), votes)| {
            parser.settle(votes).map_err(|error| error.context(format!("column `{name}`")))
        });
        Error::all(settled).map(|_| flow)
    }

    /// With `snapshots`, the rows are also kept as each stage leaves them.
    pub fn apply(mut self, flow: Flow, snapshots: Option<&Snapshots>) -> Result<Flow> {
        let (sources, data, has_data) =
            (std::mem::take(&mut self.sources), std::mem::take(&mut self.data), self.has_data.clone());
        let mut flow = flow.each(move |batch| {
            let column = |source: &Option<Name>| source.as_ref().and_then(|source| batch.rows.get(source)).cloned();
            let columns = sources.iter().map(|(name, source)| {
                (name.clone(), column(source).unwrap_or_else(|| Column::repeat(&Value::Null, batch.rows.len())))
            });
            batch.rows = batch.rows.without_columns().with_columns(columns);
            has_data.fetch_or(
                data.iter()
                    .filter_map(|name| batch.rows.get(name))
                    .flat_map(Column::cells)
                    .any(|cell| !cell.is_blank()),
                Relaxed,
            );
            Ok(())
        });
        flow = self.settle(snapshot(flow, Stage::Normalise, snapshots))?;
        let Stages { coercions, computations, refined, .. } = self;
        flow = flow.each(move |batch| coercions.iter().try_for_each(|coercion| coercion.apply(batch)));
        flow = snapshot(flow, Stage::Coerce, snapshots);
        let removals: Vec<_> = computations.iter().filter_map(Computation::removal).collect();
        flow = Computation::apply_all(computations, flow)?;
        flow = snapshot(snapshot(flow, Stage::Prepare, snapshots), Stage::Validate, snapshots).each(move |batch| {
            for (name, finding) in &removals {
                let verdicts = batch.rows.column(name)?.cells().zip(0..);
                let failing: Vec<u32> =
                    verdicts.filter(|(verdict, _)| *verdict != Cell::Text(PASS)).map(|(_, row)| row).collect();
                batch.remove(*finding, &failing);
            }
            Ok(())
        });
        flow = snapshot(flow, Stage::Filter, snapshots).each(move |batch| {
            let columns = Error::all(
                refined.iter().map(|(name, source)| Ok((name.clone(), batch.rows.column(source)?.clone()))),
            )?;
            batch.rows = batch.rows.without_columns().with_columns(columns);
            Ok(())
        });
        Ok(snapshot(flow, Stage::Refine, snapshots))
    }
}

fn snapshot(flow: Flow, stage: Stage, snapshots: Option<&Snapshots>) -> Flow {
    const FILES: [&str; 6] =
        ["normalised.csv", "coerced.csv", "prepared.csv", "validated.csv", "filtered.csv", "refined.csv"];
    let Some(snapshots) = snapshots.cloned() else { return flow };
    lock(&snapshots)
        .push((FILES[stage as usize], Spool::with_budget(&flow.inspection.home, &Schema::default(), SPOOL_BUDGET)));
    flow.in_turn(move |batch| {
        let kept = batch.inspection.secrets.hide(&batch.rows.clone().filter(|row| !batch.marks.removed[row]));
        lock(&snapshots)[stage as usize].1.push(&kept)
    })
}
