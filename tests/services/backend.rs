//! A workspace with one connector, `there`, on which each test has names of its own.

use std::collections::BTreeMap;
use std::process::Command;

use matchbook::config::{Config, Node, WriteMode};
use matchbook::connector::{Catalog, Dataset, Read, Shard, Write};
use matchbook::error::Result;
use matchbook::state::Home;
use matchbook::table::{Batch, Schema, Stream, Value};
use serde_json::{Value as Json, json};

use crate::support::{Sandbox, finish};

pub fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run these tests with `make test-services`"))
}

pub fn nodes() -> Vec<String> {
    variable("TEST_ELASTICSEARCH_URLS").split(',').map(str::to_owned).collect()
}

pub struct Backend {
    pub sandbox: Sandbox,
    pub connector: Json,
    prefix: String,
}

impl Backend {
    pub fn new(connector: Json) -> Backend {
        Backend { sandbox: Sandbox::with(&[]), connector, prefix: format!("t{:08x}", rand::random::<u32>()) }
    }

    pub fn filesystem() -> Backend {
        Backend::new(json!({"type": "filesystem", "directory": "data"}))
    }

    pub fn embedded() -> Backend {
        Backend::new(json!({"type": "tantivy"}))
    }

    pub fn opensearch() -> Backend {
        Backend::new(json!({"type": "elasticsearch", "host": nodes()}))
    }

    pub fn postgres() -> Backend {
        Backend::new(json!({"type": "sql", "uri": variable("TEST_POSTGRES_URL")}))
    }

    pub fn sqlite() -> Backend {
        Backend::new(json!({"type": "sql", "uri": "sqlite:///data/tests.db"}))
    }

    pub fn s3() -> Backend {
        Backend::new(json!({
            "type": "s3",
            "bucket": variable("TEST_S3_BUCKET"),
            "endpoint_url": variable("TEST_S3_URL"),
            "aws_access_key_id": variable("TEST_S3_KEY"),
            "aws_secret_access_key": variable("TEST_S3_SECRET"),
        }))
    }

    /// The same tables, through a connector with these options changed.
    pub fn with(&self, changes: Json) -> Backend {
        Backend { prefix: self.prefix.clone(), ..Backend::new(merged(self.connector.clone(), changes)) }
    }

    /// What the server calls this test's table.
    pub fn name(&self, name: &str) -> String {
        let is_file = matches!(self.connector["type"].as_str(), Some("filesystem" | "s3"));
        format!("{}_{name}{}", self.prefix, if is_file && !name.contains('.') { ".jsonl" } else { "" })
    }

    pub fn declaration(&self, name: &str, options: Json) -> Json {
        merged(json!({"connector": "there", "table": self.name(name)}), options)
    }

    pub fn open(&self, name: &str, options: Json) -> Result<Dataset> {
        let files =
            BTreeMap::from([("conf/a.yml".into(), json!({"connectors": {"there": self.connector}}).to_string())]);
        let (config, root) = (Config::from_files(&files), self.sandbox.root());
        let catalog = Catalog::new(config, root.into(), Home::of(root)?);
        catalog.open(name, &Node::from(&self.declaration(name, options)))
    }

    pub fn table(&self, name: &str) -> Dataset {
        self.open(name, json!({})).unwrap()
    }

    /// Writes the workspace's configuration for the command line: these datasets on `there`, and `more`.
    pub fn declare(&self, names: &[&str], more: &str) {
        let datasets: Json = names.iter().map(|name| (*name, self.declaration(name, json!({})))).collect();
        self.sandbox
            .write("conf/a.yml", json!({"connectors": {"there": self.connector}, "datasets": datasets}).to_string());
        self.sandbox.write("conf/b.yml", more);
    }
}

fn merged(mut map: Json, changes: Json) -> Json {
    map.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    map
}

/// Rows from a JSON list of lists.
pub fn table(names: &[&str], rows: Json) -> Batch {
    let rows: Vec<Vec<Value>> = serde_json::from_value(rows).unwrap();
    Batch::from_rows(&Schema::new(names.iter().copied()), &rows)
}

/// Columns `n` and `name`.
pub fn numbered(numbers: std::ops::Range<usize>) -> Batch {
    table(&["n", "name"], numbers.map(|n| json!([n.to_string(), format!("person number {n}")])).collect())
}

pub fn mode(mode: WriteMode) -> Write {
    Write { mode, ..Write::default() }
}

pub fn as_shard(index: usize, count: usize) -> Write {
    Write { shard: Some(Shard { index, count }), ..Write::default() }
}

pub fn put_with(dataset: &Dataset, rows: &Batch, write: &Write) -> Result<()> {
    dataset.write(Stream::from_table(rows.clone()), write)?.commit()
}

#[track_caller]
pub fn put(dataset: &Dataset, rows: &Batch) {
    put_with(dataset, rows, &Write::default()).unwrap();
}

pub fn get(dataset: &Dataset) -> Result<Batch> {
    dataset.read(&Read::default())?.collect()
}

/// Each row's cells as Python would show them, so that types count.
pub fn cells(rows: &Batch) -> Vec<String> {
    (0..rows.len()).map(|row| Value::list(rows.row(row)).repr()).collect()
}

/// The dataset has these rows, in this order. An index may have `_id` too.
#[track_caller]
pub fn assert_holds(dataset: &Dataset, expected: &Batch) {
    let (found, mut schema) = (get(dataset).unwrap(), expected.schema());
    assert!(found.names().all(|name| schema.contains(name) || &**name == "_id"), "{:?}", found.schema());
    schema.retain(|name| found.get(name).is_some() || found.is_empty());
    let (found, expected) = (cells(&found.select(&schema)), cells(expected));
    let difference = found.iter().zip(&expected).find(|(found, expected)| found != expected);
    assert_eq!((found.len(), difference), (expected.len(), None));
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T>, words: &[&str]) {
    let said = result.err().expect("it should have failed").to_string();
    words.iter().for_each(|word| assert!(said.contains(word), "{word:?} is not in: {said}"));
    assert!(!said.contains("secret-"), "a password is in: {said}");
}

/// Asks Postgres itself. Cells are separated by `|`.
#[track_caller]
pub fn psql(sql: &str) -> String {
    psql_at(&variable("TEST_POSTGRES_URL"), sql)
}

#[track_caller]
pub fn psql_at(uri: &str, sql: &str) -> String {
    let finished = finish(Command::new("psql").args([uri, "-XAtq", "-c", sql]));
    assert_eq!(finished.code, Some(0), "{}", finished.stderr);
    finished.stdout.trim_end().to_owned()
}

/// Asks OpenSearch itself.
#[track_caller]
pub fn ask(method: &str, path: &str, body: Json) -> Json {
    let mut curl = Command::new("curl");
    curl.args(["-sS", "--noproxy", "*", "-X", method, &format!("{}/{path}", nodes()[0])]);
    if !body.is_null() {
        curl.args(["-H", "content-type: application/json", "-d", &body.to_string()]);
    }
    serde_json::from_str(&finish(&mut curl).stdout).unwrap()
}
