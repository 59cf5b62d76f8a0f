//! The pairs that each open review screen holds, so that a restart hands none of them to a second reviewer.

use rusqlite::params;

use super::State;
use super::decisions::PairId;
use crate::error::Result;

pub(super) const TABLES: &str = "
    CREATE TABLE leases (
        dataset TEXT,
        reviewer TEXT,
        seat TEXT,
        expires INTEGER NOT NULL,
        -- Their ids, between spaces.
        pairs TEXT NOT NULL,
        PRIMARY KEY (dataset, reviewer, seat)
    ) STRICT;";

#[derive(Clone)]
pub struct Lease {
    pub reviewer: String,
    pub seat: String,
    pub expires: i64,
    pub pairs: Vec<PairId>,
}

impl State {
    pub fn save_lease(&self, dataset: &str, Lease { reviewer, seat, expires, pairs }: &Lease) -> Result<()> {
        let pairs = pairs.iter().map(PairId::to_string).collect::<Vec<_>>().join(" ");
        self.write(|db| {
            db.prepare_cached("DELETE FROM leases WHERE expires < ?")?.execute([super::now()])?;
            let mut save = db.prepare_cached("INSERT OR REPLACE INTO leases VALUES (?, ?, ?, ?, ?)")?;
            Ok(save.execute(params![dataset, reviewer, seat, expires, pairs]).map(drop)?)
        })
    }

    pub fn leases(&self, dataset: &str) -> Result<Vec<Lease>> {
        self.read(|db| {
            let mut query = db.prepare_cached("SELECT reviewer, seat, expires, pairs FROM leases WHERE dataset = ?")?;
            let leases = query.query_and_then([dataset], |row| {
                let pairs = row.get::<_, String>(3)?.split_whitespace().map(str::parse).collect::<Result<_>>()?;
                Ok(Lease { reviewer: row.get(0)?, seat: row.get(1)?, expires: row.get(2)?, pairs })
            })?;
            leases.collect()
        })
    }
}
