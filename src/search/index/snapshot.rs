use std::path::Path;

use super::manifest::Manifest;
use super::part::{Part, Place};
use crate::error::Result;
use crate::search::ID;
use crate::search::mapping::Mapping;
use crate::table::{Batch, ColumnBuilder, Schema};

/// An index as one commit left it. Later commits do not change it.
pub struct Snapshot {
    pub mapping: Mapping,
    /// `_id` first.
    pub schema: Schema,
    pub parts: Vec<Part>,
}

impl Snapshot {
    pub fn open(folder: &Path) -> Result<Option<Snapshot>> {
        let Some(manifest) = Manifest::load(folder)? else { return Ok(None) };
        match manifest.parts.iter().map(|name| Part::open(folder, name)).collect() {
            Ok(parts) => {
                let schema = Schema::new([ID]).with(manifest.columns);
                Ok(Some(Snapshot { mapping: Mapping::read(manifest.definition)?, schema, parts }))
            }
            // A commit has removed the parts since the manifest was read.
            Err(_) if Manifest::load(folder)?.is_none_or(|now| now.version != manifest.version) => {
                Snapshot::open(folder)
            }
            Err(error) => Err(error),
        }
    }

    pub fn rows(&self) -> usize {
        self.parts.iter().map(Part::rows).sum()
    }

    /// Fills `rows` with the stored cells at `places`.
    pub fn fetch(&self, places: &[Place], columns: &Schema, mut rows: Batch) -> Result<Batch> {
        for name in columns.names() {
            let stored: Vec<_> = self.parts.iter().map(|part| part.column(name)).collect();
            let mut cells = ColumnBuilder::with_capacity(places.len());
            for place in places {
                match stored[place.part as usize] {
                    Some(column) => column.copy(place.row, &mut cells)?,
                    None => cells.push_null(),
                }
            }
            rows.set(name.clone(), cells.finish());
        }
        Ok(rows)
    }
}
