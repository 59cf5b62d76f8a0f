//! A match as one thing, through a real server: its result, its versions, and the guide that writes it.

mod agreement;
mod deciding;
mod exchange;
mod guide;
mod versions;

use serde_json::{Value, json};

pub use self::versions::is_kept;
use crate::link::{HEADER, Row, people};
use crate::server::{Client, Served, encoded};
use crate::support::Sandbox;

const LINK: &str = "link: {dataset: right, review: pairs}";
const DEDUPE: &str = "dedupe: {review: pairs}";

/// A server whose recipe `go` has run one step, from `left` to `out`.
struct Desk {
    served: Served,
    sandbox: Sandbox,
    admin: Client,
}

fn yaml(step: &str) -> String {
    let dataset = |name| format!("  {name}: {{connector: upload, table: {name}.csv}}\n");
    let written = |name| format!("  {name}: {{connector: upload, table: {name}.csv, sep: ','}}\n");
    let datasets = ["left", "right"].map(dataset).concat() + &["out", "changes"].map(written).concat();
    format!(
        "datasets:\n{datasets}  pairs: {{connector: upload, table: pairs.csv, validation: true}}\n\
         recipes:\n  go:\n    input: left\n    output: out\n    steps:\n      - {step}\n"
    )
}

/// Half of the 80 left rows are among the 120 right ones.
fn two_files() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("upload/left.csv", HEADER.to_owned() + &people("L", 80..160, true));
    sandbox.write("upload/right.csv", HEADER.to_owned() + &people("R", 0..120, false));
    sandbox
}

/// Of 100 people, the first 30 are there three times. The copies `C` are identical to the originals `A`.
fn duplicates() -> String {
    HEADER.to_owned() + &people("A", 0..100, false) + &people("B", 0..30, true) + &people("C", 0..30, false)
}

fn parsed(csv: &str) -> Vec<Row> {
    let bytes = csv.trim_start_matches('\u{feff}').as_bytes();
    csv::ReaderBuilder::new().delimiter(b';').from_reader(bytes).deserialize().map(Result::unwrap).collect()
}

impl Desk {
    fn serving(sandbox: Sandbox) -> Desk {
        let served = Served::start(&sandbox);
        Desk { admin: served.admin(), served, sandbox }
    }

    fn with(sandbox: Sandbox, step: &str) -> Desk {
        sandbox.write("conf/job.yml", yaml(step));
        sandbox.succeeds(&["run", "go"]);
        Desk::serving(sandbox)
    }

    fn restart(self) -> Desk {
        drop(self.served);
        Desk::serving(self.sandbox)
    }

    fn run(&self) {
        self.sandbox.succeeds(&["run", "go"]);
    }

    fn state(&self) -> Value {
        self.admin.get("/matches/go").ok()
    }

    fn download_of(&self, result: Value) -> Vec<Row> {
        let source = encoded(&json!({"result": result}).to_string());
        let reply = self.admin.get(&format!("/download?format=csv&source={source}"));
        assert_eq!(reply.status, 200, "{}", reply.text());
        parsed(&reply.text())
    }

    fn download(&self) -> Vec<Row> {
        self.download_of(json!({"recipe": "go"}))
    }

    /// The cell of `column` in the downloaded row that has that id.
    fn cell(&self, id: &str, column: &str) -> String {
        self.download().into_iter().find(|row| row["id"] == id).unwrap()[column].clone()
    }

    /// The pair of two rows, found as a clerk finds it: by a search among the first one's candidates.
    fn pair(&self, id: &str, hit_id: &str) -> Value {
        let row = self.download().iter().position(|row| row["id"] == id).unwrap();
        let found = self.admin.post("/matches/go/candidates", json!({"row": row, "search": hit_id})).ok();
        let pairs = found["pairs"].as_array().unwrap();
        let mut pair = pairs.iter().find(|pair| pair["records"][1]["id"] == hit_id).unwrap().clone();
        pair["version"] = found["version"].clone();
        pair
    }

    fn decide_as(&self, client: &Client, id: &str, hit_id: &str, verdict: &str) {
        let pair = self.pair(id, hit_id);
        let decision = json!({"version": pair["version"], "row": pair["row"], "hit": pair["hit"], "verdict": verdict});
        client.post("/matches/go/decisions", decision).ok();
    }

    fn decide(&self, id: &str, hit_id: &str, verdict: &str) {
        self.decide_as(&self.admin, id, hit_id, verdict);
    }

    /// Those of every page.
    fn clusters(&self) -> Vec<Value> {
        let mut all = Vec::new();
        loop {
            let page = self.admin.post("/datasets/pairs/review/clusters", json!({"offset": all.len()})).ok();
            all.extend(page["clusters"].as_array().unwrap().iter().cloned());
            if page["total"] == all.len() {
                return all;
            }
        }
    }

    /// The request that removes a row from its cluster, or puts it back. None if it is in none.
    fn removal(&self, id: &str) -> Option<Value> {
        self.clusters().iter().find_map(|cluster| {
            let member = cluster["members"].as_array()?.iter().find(|member| member["values"][0] == id)?;
            Some(json!({"cluster": cluster["id"], "member": member["values"], "undo": member["removed"]}))
        })
    }

    fn toggle(&self, id: &str) {
        self.admin.post("/datasets/pairs/review/removals", self.removal(id).unwrap()).ok();
    }

    /// The ids of the rows that share a cluster with that one in the download.
    fn cluster_of(&self, id: &str) -> String {
        let rows = self.download();
        let own = &rows.iter().find(|row| row["id"] == id).unwrap()["cluster_id"];
        rows.iter().filter(|row| row["cluster_id"] == *own).map(|row| &*row["id"]).collect::<Vec<_>>().join(" ")
    }
}
