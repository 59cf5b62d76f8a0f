//! The server, through HTTP.

mod client;
mod confinement;
mod crashes;
mod editing;
mod files;
mod histories;
mod limits;
mod memory;
mod ownership;
#[cfg(unix)]
mod read_only;
mod roles;
mod runs;
mod signing_in;
mod stored_state;
mod upgrade;
mod who_did_it;
mod whole_changes;

pub use client::*;

use crate::support::Sandbox;

const PEOPLE: &str = "id;name;age\n1;Zoé Martin;9\n2;Luc Fay;10\n3;ana roy;\n4;Émile Roy;-2.5\n";

const PROJECT: &str = "\
# Kept by every save.
datasets:
  people: {connector: upload, table: p/people.csv}
  copied:
    connector: upload
    table: p/copied.csv
    validation: {key: [id]}
recipes:
  copy:
    input: people
    output: copied
    steps:
      - map: {label: name}
";

/// The project `p`, whose recipe `copy` writes a dataset that can be reviewed.
fn workspace() -> Sandbox {
    Sandbox::with(&[("projects/p/main.yml", PROJECT), ("upload/p/people.csv", PEOPLE)])
}

/// `MATCHBOOK_KILLS=200` gives the long version of the tests that kill.
pub fn kills() -> usize {
    std::env::var("MATCHBOOK_KILLS").map_or(6, |kills| kills.parse().unwrap())
}
