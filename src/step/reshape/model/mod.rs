//! Steps that learn a score from labelled rows, and give it to others.

mod forest;
mod growing;
mod training;

use std::io::{Read, Write};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use self::forest::Model;
use self::training::Training;
use crate::config::Spanned;
use crate::connector::Catalog;
use crate::connector::files::Store;
use crate::error::{Context, Diagnostic, Error, Result};
use crate::journal::lock;
use crate::step::{Example, Planned, Planning, Selection, Step, StepContext};
use crate::table::{Column, Name, Schema, Stream, Value};

const SCORE: &str = "matchid_hit_score_ml";

const LABELLED: &str = "likeness,same\n0.9,1\n0.2,0\n0.95,1\n0.1,0\n0.8,1\n0.3,0\n0.85,1\n0.15,0\n";

/// Trains a random forest to tell the rows whose `target` is true from the others, and saves it as
/// `models/NAME.json`. Reports precision, recall and AUC on rows held out from training, and adds each row's
/// score, from 0 to 100, as `matchid_hit_score_ml`.
#[derive(Deserialize, JsonSchema)]
pub struct BuildModel {
    /// Columns of numbers: names, or a regular expression that their names start with. A blank counts as 0.
    numerical: Option<Selection>,
    /// Columns of categories, likewise. The 100 commonest values of each are told apart.
    categorical: Option<Selection>,
    /// The column of answers. `False`, `no` and 0 are false. So is a blank, unless some rows say false: then it
    /// marks a row that nobody has judged, which is scored but not learnt from.
    target: Selection,
    model: Training,
}

impl Step for BuildModel {
    const NAME: &'static str = "build_model";
    const EXAMPLES: &'static [Example] = &[Example {
        input: LABELLED,
        steps: "- build_model: {numerical: likeness, target: same, model: {name: pairs}}\n\
                - eval: {accepted: matchid_hit_score_ml > 50}\n\
                - groupby: {select: [same, accepted], agg: {likeness: count}}",
        output: "same,accepted,likeness\n0,False,4\n1,True,4\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let target = self.target.resolve(planning.schema, &mut planning.warnings)?;
        let mut features = |selection| {
            features(selection, planning)
                .map(|names| names.into_iter().filter(|name| !target.contains(name)).collect::<Vec<_>>())
        };
        let (numerical, categorical) = (features(self.numerical)?, features(self.categorical)?);
        if !planning.schema.is_open() && (target.len() != 1 || numerical.len() + categorical.len() == 0) {
            return Err(Error::new("a model needs one `target` column, and some `numerical` or `categorical` ones"));
        }
        self.model.check()?;
        let (store, file) = place(&self.model.name, planning, true)?;
        let schema = planning.schema.with([SCORE]);
        let scored = schema.clone();
        let work = move |rows: Stream, context: StepContext| {
            let table = rows.collect()?;
            let blank = Model::untrained(&table, &numerical, &categorical)?;
            let table = context.settle(table.clone(), blank.features(&table)?.1)?;
            let model = match self.model.train(blank, &table, &target[0], &context) {
                Err(error) if context.is_test() => {
                    context.journal().warn(format!("no model on this sample: {}", error.message()));
                    let scores = Column::repeat(&Value::Null, table.len());
                    return Ok(Stream::from_table(table.with_columns([(SCORE.into(), scores)])));
                }
                trained => trained?,
            };
            let json = serde_json::to_vec(&model).context(&file)?;
            if !context.is_test() {
                let mut out = store.create(&file)?;
                out.write_all(&json).context(store.location(&file))?;
                context.on_commit(out.finish()?);
            }
            lock(&context.run.trained).insert(self.model.name.value.clone(), json);
            Ok(Stream::from_table(table).map(scored, move |batch| {
                let (scores, _) = model.score(&batch)?;
                Ok(batch.with_columns([(SCORE.into(), scores)]))
            }))
        };
        Ok(Planned::new(schema, work).needs_all_rows())
    }
}

/// Scores each row from 0 to 100 with a model that `build_model` has saved.
#[derive(Deserialize, JsonSchema)]
pub struct ApplyModel {
    /// The model's name.
    name: Spanned<String>,
    /// Not needed: the model knows its columns. Any named here that it does not use get a warning.
    numerical: Option<Selection>,
    /// Likewise.
    categorical: Option<Selection>,
    /// The new column. Default `matchid_hit_score_ml`.
    target: Option<String>,
}

impl Step for ApplyModel {
    const NAME: &'static str = "apply_model";
    const EXAMPLES: &'static [Example] = &[Example {
        input: LABELLED,
        steps: "- build_model: {numerical: likeness, target: same, model: {name: pairs}}\n\
                - keep: {select: [likeness], where: \"likeness in ['0.1', '0.95']\"}\n\
                - apply_model: {name: pairs, target: score}\n\
                - eval: {score: score > 50}",
        output: "likeness,score\n0.95,True\n0.1,False\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let named = [features(self.numerical, planning)?, features(self.categorical, planning)?].concat();
        let (store, file) = place(&self.name, planning, false)?;
        let target = Name::from(self.target.as_deref().unwrap_or(SCORE));
        let schema = planning.schema.with([target.clone()]);
        if store.stat(&format!("{}.model", self.name.value))?.is_some() && store.stat(&file)?.is_none() {
            let message = "this model is a Python pickle, which matchbook does not read: train it again";
            planning.warnings.push(Diagnostic::warning(message, &self.name.span));
        }
        Ok(Planned::new(schema.clone(), move |rows, context| {
            let model = self.name.check(|name| load(name, &*store, &file, rows.schema(), &context))?;
            for unused in named.iter().filter(|name| !model.columns().any(|column| column == *name)) {
                context.journal().warn(format!("the model `{}` was not trained on `{unused}`", self.name.value));
            }
            Ok(rows.map(schema, move |batch| {
                let (scores, failures) = model.score(&batch)?;
                context.settle(batch.with_columns([(target.clone(), scores)]), failures)
            }))
        }))
    }
}

fn features(selection: Option<Selection>, planning: &mut Planning) -> Result<Vec<Name>> {
    let selection = match selection {
        None => return Ok(Vec::new()),
        Some(Selection::Pattern(Spanned { value, span })) => {
            Selection::Pattern(Spanned { value: format!("(?:{value}).*"), span })
        }
        Some(names) => names,
    };
    let mut names = selection.resolve(planning.schema, &mut planning.warnings)?;
    // An earlier model's score is no evidence, though `matchid_hit_score_.*` selects it.
    names.retain(|name| &**name != SCORE);
    Ok(names)
}

fn place(name: &Spanned<String>, planning: &mut Planning, written: bool) -> Result<(Arc<dyn Store>, String)> {
    let open = if written { Catalog::file } else { Catalog::file_to_read };
    let file = name.check(|name| open(planning.catalog, "models", &format!("{name}.json")))?;
    if written { &mut planning.writes } else { &mut planning.reads }.push(file.clone());
    file.place().ok_or_else(|| Error::new("the connector `models` must be a folder or a bucket"))
}

fn load(name: &str, store: &dyn Store, file: &str, schema: &Schema, context: &StepContext) -> Result<Model> {
    if let Some(json) = lock(&context.run.trained).get(name) {
        return Model::read(json, schema);
    }
    let (location, mut bytes) = (store.location(file), Vec::new());
    if store.stat(file)?.is_none() {
        return Err(
            Error::new(format!("there is no model at {location}")).hint("run the recipe with its `build_model`")
        );
    }
    store.open(file)?.read_to_end(&mut bytes).context(&location)?;
    Model::read(&bytes, schema).map_err(|error| error.context(location))
}
