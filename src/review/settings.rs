//! A dataset's `validation`, merged over the defaults and fitted to the columns that it has.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::PROBABILITY;
use super::columns::{self, ColumnOptions, ReviewColumn};
use crate::config::{Config, Node, OneOrMany, Spanned, builtin_file};
use crate::connector::decided::{CLUSTER, holds_members};
use crate::connector::{Catalog, Dataset, Read};
use crate::error::{Diagnostic, Error, Result};
use crate::state::decisions::{HIT, Key};
use crate::table::{Batch, Schema};

#[derive(Deserialize)]
struct Options {
    actions: Actions,
    elasticsearch: Paging,
    columns: Vec<ColumnOptions>,
    view: View,
    scores: Scores,
    #[serde(default)]
    key: OneOrMany<Spanned<String>>,
    double_review: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
#[schema(as = ReviewActions)]
pub struct Actions {
    /// Whether decisions can be made on the screen.
    pub display: bool,
    pub action: ActionColumn,
    pub done: DoneColumn,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct ActionColumn {
    pub label: String,
    /// Whether "unsure" is offered.
    pub indecision_display: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct DoneColumn {
    pub label: String,
}

#[derive(Deserialize)]
struct Paging {
    size: usize,
    /// Where matchID's screen finds its index. Ours asks the server.
    #[serde(rename = "connection")]
    _connection: Option<Node>,
    #[serde(rename = "index")]
    _index: Option<Node>,
}

#[derive(Deserialize)]
struct View {
    display: bool,
    column_name: String,
    fields: ViewFields,
}

#[derive(Deserialize)]
struct ViewFields {
    operation: Operation,
    names: OneOrMany<String>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Operation {
    Excluded,
    Included,
}

/// The panel that shows the rest of a row.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = ReviewDetails)]
pub struct Details {
    pub label: String,
    pub fields: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = ReviewScores)]
pub struct Scores {
    pub column: String,
    pub range: Vec<f64>,
    pub colors: ScoreColors,
    pub statistics_interval: f64,
    pub pre_computed: PreComputed,
}

/// The score from which each colour is used.
#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct ScoreColors {
    pub success: f64,
    pub info: f64,
    pub warning: f64,
    pub danger: f64,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct PreComputed {
    /// "Same" is proposed strictly above this score.
    pub decision: f64,
    /// The lowest and highest scores that are proposed as doubtful.
    pub indecision: Vec<f64>,
}

impl Scores {
    pub fn bounds(&self) -> (f64, f64) {
        (self.range.first().copied().unwrap_or(0.0), self.range.last().copied().unwrap_or(1.0))
    }

    fn check(&self, written: &Node) -> Result<()> {
        let rises = |bounds: &[f64]| matches!(bounds, [low, high] if low <= high && (high - low).is_finite());
        let (low, high) = self.bounds();
        let (key, rule) = if !rises(&self.range) || low == high {
            ("range", "`range` must be two numbers, the lower first")
        } else if !rises(&self.pre_computed.indecision) {
            ("preComputed", "`indecision` must be two numbers, the lower first")
        } else if self.statistics_interval * 1000.0 < high - low {
            ("statisticsInterval", "`statisticsInterval` must cut `range` in 1000 parts at most")
        } else {
            return Ok(());
        };
        let entry = written.get("scores").and_then(|scores| scores.entry(key));
        Err(Error::new(rule).at(entry.map_or(&written.span, |entry| &entry.key_span)))
    }
}

/// How a dataset is reviewed.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = ReviewSettings)]
pub struct Settings {
    pub actions: Actions,
    /// Rows on a page of the list.
    pub page_size: usize,
    pub columns: Vec<ReviewColumn>,
    pub view: Option<Details>,
    /// Absent if the dataset has no score column.
    pub scores: Option<Scores>,
    pub key: Key,
    /// The column that groups pairs into clusters, if there is one.
    pub cluster: Option<String>,
    pub double_review: bool,
    #[serde(skip)]
    pub warnings: Vec<Diagnostic>,
}

impl Settings {
    /// `sample` holds some of the pairs, with every column. They are `of_members` if review itself paired the rows of clusters.
    pub(super) fn fit(
        config: &Config,
        validation: &Node,
        schema: &Schema,
        sample: &Batch,
        of_members: bool,
    ) -> Result<Settings> {
        let written = merged(config, validation, schema)?;
        let options: Options = written.read()?;
        options.scores.check(&written)?;
        let mut warnings = Vec::new();

        let mut scores = options.scores;
        let score = schema.resolve(&scores.column);
        if let (Err(error), Some(written)) = (&score, validation.get("scores").and_then(|scores| scores.get("column")))
        {
            warnings.push(columns::left_out(error, &written.span));
        }
        let score = score.ok();
        scores.column = score.as_deref().unwrap_or_default().to_owned();

        let columns = match validation.get("columns") {
            Some(_) => columns::as_written(&options.columns, schema, &mut warnings),
            None => Some(columns::as_written(&options.columns, schema, &mut Vec::new()))
                .filter(|defaults| defaults.iter().any(ReviewColumn::is_pair))
                .unwrap_or_else(|| columns::infer(sample, score.as_deref())),
        };
        let resolve = |name: &Spanned<String>| name.check(|name| schema.resolve(name)).map(|name| name.to_string());
        let mut key = Key::new(match options.key.0.as_slice() {
            [] => columns::seen(&columns, score.as_deref()),
            written => Error::all(written.iter().map(resolve))?,
        });
        let cluster = [CLUSTER, "matchid_clique_id"].into_iter().find(|name| schema.contains(name));
        // A declared key may be the ids of two tables, where 1 with 7 is not 7 with 1.
        key.symmetric = cluster.is_some() && (of_members || options.key.0.is_empty()) && key.twins().is_some();

        let ViewFields { operation, names } = options.view.fields;
        let named = |column: &str| names.0.iter().any(|name| schema.find(name).is_some_and(|found| **found == *column));
        let fields = schema.names().filter(|column| named(column) == (operation == Operation::Included));
        let details = Details { label: options.view.column_name, fields: fields.map(ToString::to_string).collect() };
        Ok(Settings {
            actions: options.actions,
            page_size: options.elasticsearch.size.max(1),
            columns,
            view: options.view.display.then_some(details),
            scores: score.map(|_| scores),
            key,
            cluster: cluster.map(str::to_owned),
            double_review: options.double_review,
            warnings,
        })
    }
}

fn merged(config: &Config, validation: &Node, schema: &Schema) -> Result<Node> {
    let builtin = |name: &str| {
        let text = builtin_file(&format!("review/{name}.yaml")).unwrap_or_default();
        Node::parse(&format!("conf/builtin/review/{name}.yaml"), &String::from_utf8_lossy(&text))
    };
    let mut settings = builtin("defaults")?;
    if let Some(global) = config.get("global", "validation") {
        settings.merge(&global.value);
    }
    let score = |node: &Node| node.get("scores")?.read_key::<String>("column").ok()?;
    let by_default = schema.contains(PROBABILITY) && !score(&settings).is_some_and(|name| schema.contains(&name));
    if score(validation).map_or(by_default, |name| name == PROBABILITY) {
        settings.merge(&builtin("probabilities")?);
    }
    if validation.is_map() {
        settings.merge(validation);
    } else if validation.read() != Ok(true) {
        return Err(Error::new("expected `true`, or a map of options").at(&validation.span));
    }
    Ok(settings)
}

pub(super) fn validation_of(dataset: &Dataset) -> Result<&Node> {
    dataset.validation.as_ref().ok_or_else(|| {
        Error::new(format!("`{}` cannot be reviewed", dataset.name)).hint("add `validation: true` to the dataset")
    })
}

/// The merged `validation`, in the shape in which it is written.
pub fn written_settings(catalog: &Catalog, dataset: &Dataset) -> Result<serde_json::Value> {
    let schema = dataset.schema(&Read::default())?.unwrap_or_default();
    Ok(merged(&catalog.config, validation_of(dataset)?, &schema)?.as_written())
}

/// The mistakes in a `validation`, for a dataset that has, or will have, these columns.
pub fn check(config: &Config, validation: &Node, schema: &Schema) -> Vec<Diagnostic> {
    let hits = schema.names().filter(|_| holds_members(schema)).map(|name| format!("{HIT}{name}"));
    match Settings::fit(config, validation, &schema.with(hits), &Batch::default(), holds_members(schema)) {
        Ok(settings) => settings.warnings,
        Err(error) => error.diagnostics,
    }
}
