//! Asks an index for the candidates of some rows.

use serde_json::{Value as Json, json};

use crate::error::Result;
use crate::link::candidates::Pair;
use crate::link::clean::quantity::{read_date, read_number};
use crate::link::clean::{NEXT_COLUMN, Spelling};
use crate::link::encode::{columns_of, joined};
use crate::link::model::FieldModel;
use crate::link::{LEFT, Model, RIGHT, Role};
use crate::search::{Prepared, Searcher, Template};
use crate::table::{Batch, Name, Schema, Value};

/// How many documents are asked for, for each row.
const CANDIDATES: usize = 20;

/// Documents, each with the row that it was found for.
pub struct Found {
    pub askers: Vec<u32>,
    pub documents: Batch,
}

impl Found {
    pub fn pairs(&self) -> Vec<Pair> {
        self.askers.iter().copied().zip(0..).collect()
    }

    pub fn extend(&mut self, more: Found) {
        let schema = self.documents.schema().with(more.documents.names().cloned());
        self.askers.extend(more.askers);
        self.documents = Batch::concat(&schema, &[self.documents.clone(), more.documents]);
    }
}

/// How a row's cell is written in a query.
#[derive(Clone, Copy)]
enum Form {
    AsItIs,
    Number,
    /// With `Y`, `M` and `D` for its parts. The index may hold it as a date, a number or text in any usual spelling.
    Date(&'static str),
}

/// A value that the query needs of each row.
struct Term {
    columns: Vec<String>,
    spelling: Spelling,
    form: Form,
}

pub struct Search {
    terms: Vec<Term>,
    query: Box<dyn Prepared>,
}

/// What stands for a term in the query.
fn term_name(at: usize) -> Name {
    format!("\u{1}{at}").into()
}

impl Term {
    fn of(&self, cell: &str) -> String {
        let padded = |part: u32| format!("{part:02}");
        match self.form {
            Form::AsItIs => Some(cell.replace(NEXT_COLUMN, " ")),
            Form::Number => read_number(cell, self.spelling).map(|number| number.to_string()),
            Form::Date(form) => read_date(cell, self.spelling).map(|(year, month, day)| {
                form.replace('Y', &padded(year)).replace('M', &padded(month)).replace('D', &padded(day))
            }),
        }
        .unwrap_or_default()
    }
}

/// The forms in which each right column of a field is searched.
fn forms(field: &FieldModel) -> Vec<Vec<Form>> {
    let columns = field.field.right.len();
    let with_slashes = if field.spelling[RIGHT].month_first { "M/D/Y" } else { "D/M/Y" };
    match field.field.role {
        Role::Sex | Role::References | Role::Age | Role::Coordinates | Role::Premises => Vec::new(),
        Role::Date | Role::BirthDate if columns > 1 => ["Y", "M", "D"].map(|part| vec![Form::Date(part)]).into(),
        Role::Date | Role::BirthDate => {
            vec![vec![Form::AsItIs, Form::Date("Y-M-D"), Form::Date("YMD"), Form::Date(with_slashes)]]
        }
        Role::Amount | Role::Number => vec![vec![Form::AsItIs, Form::Number]; columns],
        _ => vec![vec![Form::AsItIs]; columns],
    }
}

impl Search {
    /// For the documents that agree most with a row.
    pub fn of_likely(searcher: &dyn Searcher, model: &Model) -> Result<Search> {
        let mut terms = Vec::new();
        let mut clauses = Vec::new();
        for field in model.fields.iter().filter(|field| !field.ignored) {
            let has_typos = field.field.role.names_a_person()
                || matches!(field.field.role, Role::Address | Role::Place | Role::Name);
            for (column, forms) in field.field.right.iter().zip(forms(field)) {
                let mut clause = |form| {
                    terms.push(Term { columns: field.field.left.clone(), spelling: field.spelling[LEFT], form });
                    matching(column, terms.len() - 1, has_typos)
                };
                let mut any: Vec<Json> = forms.into_iter().map(&mut clause).collect();
                clauses.push(if any.len() == 1 { any.remove(0) } else { json!({"dis_max": {"queries": any}}) });
            }
        }
        Search::new(searcher, terms, clauses)
    }

    /// For the documents whose right columns have the values of a row's left ones.
    pub fn of_same(searcher: &dyn Searcher, [left, right]: [&Vec<String>; 2]) -> Result<Search> {
        let term =
            |name: &String| Term { columns: vec![name.clone()], spelling: Spelling::default(), form: Form::AsItIs };
        let clauses = right.iter().enumerate().map(|(at, column)| matching(column, at, false)).collect();
        Search::new(searcher, left.iter().map(term).collect(), clauses)
    }

    fn new(searcher: &dyn Searcher, terms: Vec<Term>, clauses: Vec<Json>) -> Result<Search> {
        let body = json!({"size": CANDIDATES, "query": {"bool": {"should": clauses}}});
        let template = Template::bind(&(&body).into(), &Schema::new((0..terms.len()).map(term_name)))?;
        Ok(Search { query: searcher.prepare(&template)?, terms })
    }

    pub fn find(&self, rows: &Batch) -> Result<Found> {
        let mut cells = rows.without_columns();
        for (at, term) in self.terms.iter().enumerate() {
            let columns = columns_of(rows, &term.columns)?;
            cells.set(term_name(at), (0..rows.len()).map(|row| Value::from(term.of(&joined(&columns, row)))).collect());
        }
        let mut answers = self.query.answer(&cells)?;
        // A search that failed must never read as "no match".
        if let Some(failure) = answers.failures.drain(..).next() {
            return Err(failure.error.context(rows.place(failure.row)));
        }
        let askers = (0..rows.len()).flat_map(|row| answers.hits(row).map(move |_| row as u32)).collect();
        Ok(Found { askers, documents: answers.documents })
    }
}

/// A field that is mapped as a date or a number matches nothing if any fuzziness is asked for, even none.
fn matching(column: &str, term: usize, has_typos: bool) -> Json {
    let mut options = json!({"query": term_name(term), "lenient": true});
    if has_typos {
        options["fuzziness"] = json!(1);
    }
    json!({"match": {column: options}})
}
