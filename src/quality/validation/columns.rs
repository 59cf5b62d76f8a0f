//! An options document: which columns are read, and as what.

use indexmap::IndexMap;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::config::{Node, OneOrMany, Pairs, Spanned};
use crate::error::{Error, Result};
use crate::format;
use crate::quality::options::{keys_of, read_among};
use crate::quality::parser::{Kind, Leniency, Parser};
use crate::table::{Batch, Cell, Name, Schema, Value};
use crate::text::nulls::{Matching, NullWords};
use crate::text::number::Number;

#[rustfmt::skip]
pub const NULL_WORDS: &[&str] = &[
    "", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "-NaN", "-nan", "<NA>", "#NA", "#N/A", "#N/A N/A",
    "1.#IND", "1.#QNAN", "-1.#IND", "-1.#QNAN",
];

#[derive(Deserialize)]
struct Options {
    columns: Option<Pairs<Node>>,
    keep_default_na: Option<bool>,
    #[serde(default)]
    na_values: OneOrMany<String>,
    thousands: Option<String>,
    decimal: Option<String>,
}

#[derive(Deserialize)]
struct ColumnOptions {
    nullable: Option<bool>,
    #[serde(default)]
    unique: bool,
    treat_null_as: Option<String>,
    default_value: Option<bool>,
}

/// The keys of an options document that are about the file, as a dataset's options.
pub fn reader_options(options: &Node) -> Json {
    let mut reader = options.filtered(|key| keys_of::<format::Options>().contains(&key)).as_written();
    if options.get("header").is_some_and(Node::is_null) {
        reader["header"] = false.into();
    }
    if options.get("skipinitialspace").is_none() {
        reader["skipinitialspace"] = true.into();
    }
    reader
}

#[derive(Clone)]
pub struct TypedColumn {
    pub parser: Parser,
    pub unique: bool,
    nullable: bool,
    /// What a null becomes.
    pub filler: Value,
}

impl TypedColumn {
    pub fn read(node: &Node) -> Result<TypedColumn> {
        let kind: Kind = node.read_key("dtype")?.ok_or_else(|| Error::new("`dtype` is missing").at(&node.span))?;
        let options: ColumnOptions = read_among(node, &[&["dtype"], kind.keys()])?;
        let filler = match (kind, options.treat_null_as, options.default_value) {
            (_, None, None) => Value::Null,
            (Kind::String, Some(text), None) => text.into(),
            (Kind::Boolean, None, Some(flag)) => flag.into(),
            _ => {
                return Err(
                    Error::new("`treat_null_as` is for strings, and `default_value` for booleans").at(&node.span)
                );
            }
        };
        let parser = Parser::read(kind, node, Leniency::Standard)?;
        Ok(TypedColumn { parser, unique: options.unique, nullable: options.nullable.unwrap_or(true), filler })
    }
}

/// Where the columns' types come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Typing {
    Declared,
    /// No options list the columns: every one is a string until an [`Inference`] says otherwise.
    Pending,
    Inferred,
}

#[derive(Clone)]
pub struct Columns {
    pub typed: IndexMap<Name, TypedColumn>,
    pub typing: Typing,
    input: Schema,
    null_words: NullWords,
    /// The separators of the numbers that declare none.
    separators: Json,
}

impl Columns {
    pub fn read(node: &Node, input: &Schema) -> Result<Columns> {
        let options: Options = read_among(node, &[keys_of::<format::Options>()])?;
        let usual = NULL_WORDS.iter().filter(|_| options.keep_default_na != Some(false)).map(|word| (*word).to_owned());
        let null_words = NullWords::new(usual.chain(options.na_values.0), Matching::Exact);
        let mut separators = json!({"thousand_sep": options.thousands, "decimal_sep": options.decimal});
        separators.as_object_mut().into_iter().for_each(|separators| separators.retain(|_, mark| !mark.is_null()));
        let (typing, input) =
            (if options.columns.is_some() { Typing::Declared } else { Typing::Pending }, input.clone());
        let mut columns = Columns { typed: IndexMap::new(), typing, input, null_words, separators };
        Error::all(options.columns.unwrap_or_default().0.iter().map(|(name, node)| {
            let name = name.check(|name| columns.input.resolve(name))?;
            columns.declare(name.clone(), node).map_err(|error| error.context(format!("column `{name}`")))
        }))?;
        Ok(columns)
    }

    fn declare(&mut self, name: Name, node: &Node) -> Result<()> {
        let is_numeric = node.read_key::<Kind>("dtype")?.is_some_and(Kind::is_numeric);
        let mut merged = Node::from(&self.separators).filtered(|_| is_numeric);
        merged.merge(node);
        self.typed.insert(name, TypedColumn::read(&merged)?);
        Ok(())
    }

    /// The column that a scope names.
    pub fn resolve(&mut self, name: &Spanned<String>) -> Result<Name> {
        let found = name.check(|name| self.input.resolve(name))?;
        if !self.typed.contains_key(&found) {
            if self.typing != Typing::Pending {
                return Err(Error::new(format!("`{found}` is not among the `columns` of the options")).at(&name.span));
            }
            self.declare(found.clone(), &Node::from(&json!({"dtype": "string"})))?;
        }
        Ok(found)
    }

    pub fn kind(&self, name: &str) -> Kind {
        self.typed.get(name).map_or(Kind::String, |column| column.parser.kind)
    }

    #[inline]
    pub fn is_null(&self, text: &str) -> bool {
        self.null_words.contains(text)
    }

    /// The listed columns, typed. The first cell that does not fit is an error.
    pub fn parse(&self, batch: &Batch) -> Result<Batch> {
        let (mut typed, mut mistakes) = (batch.without_columns(), Vec::new());
        for (name, column) in &self.typed {
            let (mut cells, failing) = column.parser.parse_column(batch.column(name)?, |text| self.is_null(text));
            mistakes.extend(
                failing
                    .first()
                    .map(|row| (*row as usize, format!("`{name}` is not {}", column.parser.kind.described()))),
            );
            if !column.filler.is_missing() {
                cells =
                    cells.cells().map(|cell| if cell == Cell::Null { (&column.filler).into() } else { cell }).collect();
            }
            let null = (!column.nullable).then(|| cells.cells().position(|cell| cell == Cell::Null)).flatten();
            mistakes.extend(null.map(|row| (row, format!("`{name}` is null, and is not nullable"))));
            typed.set(name.clone(), cells);
        }
        match mistakes.into_iter().min_by_key(|(row, _)| *row) {
            Some((row, mistake)) => Err(Error::new(mistake).context(batch.place(row))),
            None => Ok(typed),
        }
    }
}

/// Finds the columns in which every value is an integer, or a number.
pub struct Inference {
    columns: Columns,
    /// For each column, the parsers that have read every value: of plain numbers, then of each decimal mark.
    candidates: Vec<[Vec<Parser>; 2]>,
}

impl Inference {
    pub fn new(columns: &Columns) -> Result<Inference> {
        let plain = |kind| Parser::read(kind, &Node::from(&columns.separators), Leniency::Standard);
        let marked = |mark| Parser::read(Kind::Float, &Node::from(&json!({"decimal_sep": mark})), Leniency::Settled);
        let parsers = [vec![plain(Kind::Integer)?, plain(Kind::Float)?], vec![marked(".")?, marked(",")?]];
        Ok(Inference { columns: columns.clone(), candidates: vec![parsers; columns.typed.len()] })
    }

    pub fn observe(&mut self, batch: &Batch) -> Result<()> {
        let columns = &self.columns;
        self.candidates.par_iter_mut().enumerate().try_for_each(|(at, candidates)| {
            let Some(column) = columns.typed.get_index(at).map(|(name, _)| batch.column(name)).transpose()? else {
                return Ok(());
            };
            // Every candidate reads a run of digits alike.
            let is_telling = |cell: &Cell| match cell {
                Cell::Text(text) if text.len() < 19 && text.bytes().all(|byte| byte.is_ascii_digit()) => {
                    Number::is_code(text)
                }
                Cell::Text(text) => !columns.is_null(text),
                _ => true,
            };
            let reads = |parser: &Parser, cell: Cell| {
                !matches!(cell, Cell::Text(text) if Number::is_code(text)) && parser.parse(cell).is_some()
            };
            for parsers in candidates {
                parsers.retain(|parser| column.cells().filter(is_telling).all(|cell| reads(parser, cell)));
            }
            Ok(())
        })
    }

    /// A column that both decimal marks can read, as in `1,500`, stays text.
    pub fn finish(mut self) -> Columns {
        for (column, [plain, mut marked]) in self.columns.typed.values_mut().zip(self.candidates) {
            let only_mark = marked.pop().filter(|_| marked.is_empty());
            column.parser = plain.into_iter().next().or(only_mark).unwrap_or_else(Parser::text);
        }
        Columns { typing: Typing::Inferred, ..self.columns }
    }
}
