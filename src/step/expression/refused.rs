//! matchID's steps that run arbitrary code. Each is refused with what to use instead.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::Node;
use crate::error::{Error, Result};
use crate::step::{Example, Planned, Planning, Step};

/// Refused: it would run any Python code on the server. The error names the steps that do the same work.
#[derive(Deserialize, JsonSchema)]
pub struct Exec(Node);

/// What a statement seems to do, by the words in it, and what does that here. The first that fits is given.
const REPLACEMENTS: &[(&[&str], &str)] = &[
    (&["blake3", "hashlib", "base64", "hash("], "`eval` with `hash(row)`, or with `blake3`, `base64` and `tuple(row)`"),
    (&["desc[", ".index"], "`eval` with `source_file()` and `source_line()`"),
    (&[".merge(", ".join(df"], "the `join` step; `eval` can then choose among its columns"),
    (&[".groupby("], "the `groupby` step; `eval` can then use its columns"),
    (&[".drop(", "del df"], "`keep` with `where` to drop rows, or `delete` to drop columns, after any `eval`"),
    (&["df = df[", "df=df[", ".query(", ".dropna("], "`keep` with `where`, which takes the same expressions as `eval`"),
    (&["strftime", "to_datetime", ".dt.", "timedelta"], "`eval` with `parsedate`, `(a - b).days` and `.strftime`"),
    (&["np.where", ".loc[", ".map(", ".mask("], "`eval` with `a if condition else b`, or a dict's `.get`"),
    (&["normalize", "unidecode"], "the `normalize` step, or `eval` with the function of that name"),
    (&[".split("], "`eval` with `column.split(…)`, after `replace` if need be"),
    (&[".fillna("], "the `fillna` step, or `eval` with `column or 'default'`"),
    (&[".str."], "`eval` with the same method on the column, such as `name: name.title()`"),
];

impl Step for Exec {
    const NAME: &'static str = "exec";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "name\nana\n",
        steps: "# In place of exec: df['name'] = df['name'].str.title()\n- eval: {name: name.title()}",
        output: "name\nAna\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let refusal = |statement: &Node| {
            let code = statement.as_written().to_string();
            let fitting = REPLACEMENTS.iter().find(|(words, _)| words.iter().any(|word| code.contains(word)));
            let replacement = fitting.map_or("`eval`, with one `column: expression` for each column", |(_, it)| it);
            let error =
                Error::new("`exec` is not supported, as it would run any code").hint(format!("use {replacement}"));
            Err::<(), _>(error.at(&statement.span).at(planning.span))
        };
        Error::all(self.0.items().unwrap_or(std::slice::from_ref(&self.0)).iter().map(refusal))?;
        Ok(Planned::new(planning.schema.clone(), |rows, _| Ok(rows)))
    }
}

/// Refused: a query belongs in the `select` of a dataset on a SQL connector, where it runs inside the database.
#[derive(Deserialize, JsonSchema)]
pub struct Sql(#[expect(dead_code, reason = "any argument is accepted, so that the refusal is the only error")] Node);

impl Step for Sql {
    const NAME: &'static str = "sql";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "id,town\n1,Albi\n2,Gap\n",
        steps: "# In place of sql: SELECT id FROM people WHERE town = 'Gap'\n- keep: {select: [id], where: town == 'Gap'}",
        output: "id\n2\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let hint = "put the query in the input's `select`, or use `keep`, `eval`, `join` and `groupby`";
        Err(Error::new("the `sql` step is not supported").hint(hint).at(planning.span))
    }
}
