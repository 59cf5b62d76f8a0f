//! A trained model, as it is stored and applied.

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use crate::error::{Context, Error, Result};
use crate::format::sorted::as_number;
use crate::table::{Batch, Cell, Column, Name, RowFailure, Schema, Value};

const FORMAT: u32 = 1;
const MOST_CATEGORIES: usize = 100;

/// Its features are the numerical columns, then a 0 or 1 for each value of each categorical one.
#[derive(Clone, Serialize, Deserialize)]
pub struct Model {
    format: u32,
    numerical: Vec<Name>,
    categorical: IndexMap<Name, IndexSet<String>>,
    pub held_out: Option<Quality>,
    /// Each starts at its first node.
    pub trees: Vec<Vec<TreeNode>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Quality {
    pub rows: usize,
    pub precision: f64,
    pub recall: f64,
    pub auc: f64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(untagged)]
pub enum TreeNode {
    Leaf(f64),
    Split {
        feature: usize,
        at_most: f64,
        then: usize,
        #[serde(rename = "else")]
        otherwise: usize,
    },
}

impl Model {
    pub fn untrained(table: &Batch, numerical: &[Name], categorical: &[Name]) -> Result<Model> {
        let categories = |name: &Name| {
            let mut counts = IndexMap::<_, usize>::new();
            table.column(name)?.cells().for_each(|cell| *counts.entry(cell.to_text()).or_default() += 1);
            counts.sort_by(|a, many, b, more| more.cmp(many).then(a.cmp(b)));
            Ok((name.clone(), counts.into_keys().take(MOST_CATEGORIES).map(String::from).collect()))
        };
        let categorical = categorical.iter().map(categories).collect::<Result<_>>()?;
        Ok(Model { format: FORMAT, numerical: numerical.to_vec(), categorical, held_out: None, trees: Vec::new() })
    }

    /// Checks the model, and spells its columns as `schema` does.
    pub fn read(json: &[u8], schema: &Schema) -> Result<Model> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let Versioned { format } = serde_json::from_slice(json).context("not a model")?;
        if format > FORMAT {
            let message = format!("the model has format {format}, and this matchbook reads up to {FORMAT}");
            return Err(Error::new(message).hint("upgrade matchbook"));
        }
        let mut model: Model = serde_json::from_slice(json).context("not a model")?;
        model.numerical = Error::all(model.numerical.iter().map(|name| schema.resolve(name)))?;
        let categorical = model.categorical.into_iter().map(|(name, values)| Ok((schema.resolve(&name)?, values)));
        model.categorical = Error::all(categorical)?.into_iter().collect();
        // A node leads only to later ones, so every walk ends.
        let is_sound = |tree: &Vec<TreeNode>| {
            let leads_on = |(at, node): (usize, &TreeNode)| match *node {
                TreeNode::Leaf(_) => true,
                TreeNode::Split { feature, then, otherwise, .. } => {
                    feature < model.width() && at < then.min(otherwise) && then.max(otherwise) < tree.len()
                }
            };
            !tree.is_empty() && tree.iter().enumerate().all(leads_on)
        };
        match model.width() > 0 && !model.trees.is_empty() && model.trees.iter().all(is_sound) {
            true => Ok(model),
            false => Err(Error::new("the model's trees are damaged").hint("train it again")),
        }
    }

    pub fn columns(&self) -> impl Iterator<Item = &Name> {
        self.numerical.iter().chain(self.categorical.keys())
    }

    pub fn width(&self) -> usize {
        self.numerical.len() + self.categorical.values().map(IndexSet::len).sum::<usize>()
    }

    /// The features, row after row.
    pub fn features(&self, batch: &Batch) -> Result<(Vec<f64>, Vec<RowFailure>)> {
        let (width, mut failures) = (self.width(), Vec::new());
        let mut features = vec![0.0; batch.len() * width];
        for (feature, name) in self.numerical.iter().enumerate() {
            for (row, cell) in batch.column(name)?.cells().enumerate().filter(|(_, cell)| !cell.is_blank()) {
                let number = match cell {
                    Cell::Text("True" | "true") => Some(1.0),
                    Cell::Text("False" | "false") => Some(0.0),
                    Cell::Text(text) => as_number(text).and_then(|number| number.as_f64()),
                    _ => cell.to_value().as_f64(),
                };
                match number.filter(|number| number.is_finite()) {
                    Some(number) => features[row * width + feature] = number,
                    None => {
                        let error = Error::new(format!("`{name}` is {}, not a number", cell.to_value().repr()));
                        failures.push(RowFailure { row, error });
                    }
                }
            }
        }
        let mut first = self.numerical.len();
        for (name, values) in &self.categorical {
            for (row, cell) in batch.column(name)?.cells().enumerate() {
                values
                    .get_index_of(&*cell.to_text())
                    .into_iter()
                    .for_each(|value| features[row * width + first + value] = 1.0);
            }
            first += values.len();
        }
        Ok((features, failures))
    }

    /// The mean of the trees' answers, for each row of `features`.
    pub fn predict(&self, features: &[f64]) -> Vec<f64> {
        let rows = features.chunks(self.width().max(1));
        let mut sums = vec![0.0; rows.len()];
        for tree in &self.trees {
            for (row, sum) in rows.clone().zip(&mut sums) {
                let mut at = 0;
                *sum += loop {
                    match tree[at] {
                        TreeNode::Leaf(answer) => break answer,
                        TreeNode::Split { feature, at_most, then, otherwise } => {
                            at = if row[feature] <= at_most { then } else { otherwise };
                        }
                    }
                };
            }
        }
        sums.into_iter().map(|sum| sum / self.trees.len() as f64).collect()
    }

    /// Percentages; missing for the rows that failed.
    pub fn score(&self, batch: &Batch) -> Result<(Column, Vec<RowFailure>)> {
        let (features, failures) = self.features(batch)?;
        let percent = |share: f64| Value::Int((100.0 * share).round_ties_even() as i64);
        let mut scores: Vec<Value> = self.predict(&features).into_iter().map(percent).collect();
        failures.iter().for_each(|failure| scores[failure.row] = Value::Null);
        Ok((scores.into_iter().collect(), failures))
    }
}
