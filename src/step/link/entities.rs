//! Clusters that last: the rows of the last run, with their ids and the model, in `.matchbook/entities/`.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::dedupe::Names;
use super::matching::{Earlier, rewritten};
use crate::connector::Dataset;
use crate::connector::files::NewFile;
use crate::connector::folder::AsideFile;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::format::{read_frames, write_frames};
use crate::link::groups::Groups;
use crate::link::lasting::{Change, inherit};
use crate::link::{Model, Rows};
use crate::step::StepContext;
use crate::table::{Batch, Cell, Column, Schema, Sources, Stream, Value};

const VERSION: u32 = 1;
/// Stored beside each row's own columns, under names that no table has.
const CLUSTER: &str = "\u{1}cluster";
const PROBABILITY: &str = "\u{1}probability";

/// The file's first line. The rows follow.
#[derive(Default, Serialize, Deserialize)]
struct Header {
    version: u32,
    #[serde(default)]
    model: serde_json::Value,
    /// Ids that were merged away or lost all their rows. They are never given to another entity.
    #[serde(default)]
    retired: Vec<String>,
}

pub struct Entities {
    path: PathBuf,
    id: String,
    /// Held until the run ends, so that two runs never both start from the same state.
    lock: Option<File>,
    retired: Vec<String>,
    /// The stored cluster ids.
    known: Vec<String>,
    /// For each of `rows`, its place in `known`, if it was stored.
    before: Vec<Option<u32>>,
    /// For each input row, its place in `rows`, unless they are the same.
    places: Option<Vec<u32>>,
    /// The rows to cluster: the input, or in an incremental run the stored rows and then the new ones.
    pub rows: Arc<Rows>,
    /// The clusters of the stored rows at the start of `rows`.
    settled: Vec<u32>,
    pub model: Option<Model>,
}

fn cells<'a>(rows: &'a Rows, name: &'a str) -> impl Iterator<Item = Cell<'a>> {
    rows.batches()
        .iter()
        .flat_map(move |batch| (0..batch.len()).map(move |row| batch.get(name).map_or(Cell::Null, |it| it.cell(row))))
}

fn read(path: &PathBuf) -> Result<(Header, Rows)> {
    let (mut file, mut line) = match File::open(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Default::default()),
        file => (BufReader::new(file?), String::new()),
    };
    file.read_line(&mut line)?;
    let header: Header = serde_json::from_str(&line).context("its first line")?;
    if header.version > VERSION {
        let message = format!("it has format {}, and this matchbook reads up to {VERSION}", header.version);
        return Err(Error::new(message).hint("upgrade matchbook; nothing was changed"));
    }
    Ok((header, Rows::read(read_frames(file, Sources::default())?)?))
}

/// Each id's row.
fn rows_by_id<'a>(rows: &'a Rows, id: &'a str) -> Result<HashMap<std::borrow::Cow<'a, str>, u32>> {
    let mut found = HashMap::with_capacity_and_hasher(rows.len(), Default::default());
    for (row, cell) in (0..).zip(cells(rows, id)) {
        if cell.is_blank() || found.insert(cell.to_text(), row).is_some() {
            let message = format!("{}: `{id}` is blank or repeated", rows.take(&[row]).place(0));
            return Err(Error::new(message).hint("`entities` needs an id that names each row once"));
        }
    }
    Ok(found)
}

impl Entities {
    pub fn open(name: &str, id: &str, input: &Arc<Rows>, incremental: bool, context: &StepContext) -> Result<Entities> {
        let home = &context.catalog().home;
        let file: String = url::form_urlencoded::byte_serialize(name.as_bytes()).collect();
        let path = home.path().join("entities").join(format!("{file}.entities"));
        let lock = (!context.is_test()).then(|| {
            let lock = File::create(home.folder("entities")?.join(format!("{file}.lock"))).context(path.display())?;
            let busy = |_| Error::of(ErrorKind::Conflict, format!("another run is updating the entities `{name}`"));
            lock.try_lock().map_err(busy).map(|()| lock)
        });
        let lock = lock.transpose()?;
        let (header, stored) = read(&path).context(path.display())?;
        if !stored.is_empty() && !stored.schema().contains(id) {
            return Err(Error::new(format!("the entities `{name}` were stored with no column `{id}`")));
        }
        let (mut numbers, mut known) =
            (HashMap::with_capacity_and_hasher(stored.len(), Default::default()), Vec::new());
        let number = |cell: Cell| {
            *numbers.entry(crate::link::hash::of_text(&cell.to_text())).or_insert_with(|| {
                known.push(cell.to_text().into_owned());
                known.len() as u32 - 1
            })
        };
        let clusters: Vec<u32> = cells(&stored, CLUSTER).map(number).collect();
        let (in_input, mut stored_row) = (rows_by_id(input, id)?, vec![None; input.len()]);
        for (row, cell) in (0_u32..).zip(cells(&stored, id)) {
            in_input.get(&cell.to_text()).into_iter().for_each(|&at| stored_row[at as usize] = Some(row));
        }
        let before = stored_row.iter().map(|row| row.map(|row| clusters[row as usize])).collect();
        let (id, rows, retired) = (id.to_owned(), input.clone(), header.retired);
        let mut entities =
            Entities { path, id, lock, retired, known, before, places: None, rows, settled: Vec::new(), model: None };
        if incremental && !header.model.is_null() {
            entities.model = Some(Model::from_json(header.model.to_string().as_bytes())?);
            entities.add_stored(&stored, &clusters, &stored_row);
        }
        Ok(entities)
    }

    pub fn earlier(&self) -> Earlier {
        let rows = (0..).zip(&self.before).filter(|_| self.settled.is_empty());
        let mut members: Vec<(u32, u32)> = rows.filter_map(|(row, cluster)| Some(((*cluster)?, row))).collect();
        members.sort_unstable();
        let near = (1..=4).flat_map(|gap| members.iter().zip(members.iter().skip(gap)));
        let together = near.filter(|(a, b)| a.0 == b.0).map(|(a, b)| (a.1, b.1)).collect();
        Earlier { settled: self.settled.clone(), together }
    }

    /// Puts the stored rows before the input's new and changed ones.
    fn add_stored(&mut self, stored: &Rows, clusters: &[u32], stored_row: &[Option<u32>]) {
        let (input, mut replaced) = (self.rows.clone(), vec![false; stored.len()]);
        let mut is_fresh = Vec::new();
        for (first, batch) in input.numbered() {
            let olds = &stored_row[first..first + batch.len()];
            let old = stored
                .take(&olds.iter().map(|row| row.unwrap_or(u32::MAX)).collect::<Vec<_>>())
                .select(&batch.schema());
            for (row, place) in olds.iter().enumerate() {
                let changed =
                    batch.columns().zip(old.columns()).any(|((_, new), (_, old))| new.text(row) != old.text(row));
                place.iter().for_each(|&place| replaced[place as usize] = changed);
                is_fresh.push(place.is_none() || changed);
            }
        }
        let schema = input.schema().with(stored.schema().names().filter(|name| !name.starts_with('\u{1}')).cloned());
        let mut rows = Rows::from(Batch::default().select(&schema));
        stored.numbered().for_each(|(first, batch)| {
            rows.push(batch.clone().filter(|row| !replaced[first + row]).select(&schema.with([PROBABILITY])))
        });
        let kept: Vec<u32> = (0..stored.len() as u32).filter(|&row| !replaced[row as usize]).collect();
        input
            .numbered()
            .for_each(|(first, batch)| rows.push(batch.clone().filter(|row| is_fresh[first + row]).select(&schema)));
        let mut next = kept.len() as u32..;
        let place = |(old, &fresh): (&Option<u32>, &bool)| match old {
            Some(old) if !fresh => kept.partition_point(|row| row < old) as u32,
            _ => next.next().unwrap_or_default(),
        };
        self.places = Some(stored_row.iter().zip(&is_fresh).map(place).collect());
        let fresh = self.before.iter().zip(&is_fresh).filter(|(_, fresh)| **fresh).map(|(before, _)| *before);
        self.settled = kept.iter().map(|&row| clusters[row as usize]).collect();
        (self.before, self.rows) = (self.settled.iter().copied().map(Some).chain(fresh).collect(), Arc::new(rows));
    }

    /// Names the clusters, and stages the new state. Also gives each input row's place, unless it is its own.
    pub fn update(
        mut self,
        groups: &mut Groups,
        model: Option<&Model>,
        changes: Option<&Dataset>,
        context: &StepContext,
    ) -> Result<(Names, Option<Vec<u32>>)> {
        // A settled row keeps the probability with which it joined.
        for (probability, stored) in
            groups.probability.iter_mut().zip(cells(&self.rows, PROBABILITY)).take(self.settled.len())
        {
            *probability =
                stored.to_value().as_f64().filter(|stored| *stored > 0.0).map_or(*probability, |stored| stored as f32);
        }
        let (heirs, events) = inherit(&groups.first_of, &self.before, self.known.len());
        let names = Arc::new(self.name_clusters(&groups.first_of, &heirs));
        if let Some(dataset) = changes {
            let row = |change: &Change| {
                let (old, new) = (self.known[change.old as usize].as_str(), names.value(change.first_row as usize));
                vec![if change.is_merge { "merge" } else { "split" }.into(), old.into(), new, change.rows.into()]
            };
            let schema = Schema::new(["change", "old_cluster_id", "cluster_id", "rows"]);
            context.write(
                dataset,
                Stream::from_table(Batch::from_rows(&schema, &events.iter().map(row).collect::<Vec<_>>())),
            )?;
        }
        if let Some(lock) = self.lock.take() {
            let mut is_alive = vec![false; self.known.len()];
            heirs.iter().flatten().for_each(|&old| is_alive[old as usize] = true);
            self.retired.extend(self.known.iter().zip(is_alive).filter(|(_, alive)| !alive).map(|(id, _)| id.clone()));
            let staged = self.stage(groups, model, names.clone()).context(self.path.display())?;
            context.on_commit(Box::new(Locked(staged, lock)));
        }
        Ok((Arc::new(move |firsts| names.take(firsts)), self.places))
    }

    /// At each cluster's first row, its id: the one that it inherits, or else that row's own, made distinct.
    fn name_clusters(&self, first_of: &[u32], heirs: &[Option<u32>]) -> Column {
        let is_new = |row: usize| first_of[row] as usize == row && heirs[row].is_none();
        let wanted: foldhash::HashSet<_> = cells(&self.rows, &self.id)
            .enumerate()
            .filter(|(row, _)| is_new(*row))
            .map(|(_, id)| id.to_text())
            .collect();
        let clashes =
            |id: &&String| wanted.contains(id.split('~').next().unwrap_or_default()) || wanted.contains(id.as_str());
        let taken: foldhash::HashSet<&str> =
            self.known.iter().chain(&self.retired).filter(clashes).map(String::as_str).collect();
        let mut names = crate::table::ColumnBuilder::with_capacity(first_of.len());
        for (row, id) in cells(&self.rows, &self.id).map(Cell::to_text).enumerate() {
            match heirs[row] {
                Some(old) => names.push_str(&self.known[old as usize]),
                None if !is_new(row) => names.push_null(),
                None if !taken.contains(&*id) => names.push_str(&id),
                None => {
                    let mut others = (2_u64..).map(|count| format!("{id}~{count}"));
                    names.push(
                        others.find(|other| !taken.contains(other.as_str()) && !wanted.contains(other.as_str())).into(),
                    );
                }
            }
        }
        names.finish()
    }

    fn stage(
        &self,
        groups: &Groups,
        model: Option<&Model>,
        names: Arc<Column>,
    ) -> Result<Box<dyn crate::connector::Staged>> {
        let header = Header {
            version: VERSION,
            model: serde_json::to_value(model).context("the model")?,
            retired: self.retired.clone(),
        };
        let mut file = Box::new(AsideFile::create(&self.path)?);
        writeln!(file, "{}", serde_json::to_string(&header).context("its first line")?)?;
        let (firsts, probabilities) = (groups.first_of.clone(), groups.probability.clone());
        let schema = self.rows.schema().with([CLUSTER, PROBABILITY]);
        let rows = rewritten(&self.rows, schema.clone(), move |first, mut batch| {
            let rows = first..first + batch.len();
            batch.set(CLUSTER, names.take(&firsts[rows.clone()]).compact());
            batch.set(PROBABILITY, probabilities[rows].iter().map(|&it| Value::Float(it.into())).collect());
            batch
        });
        write_frames(rows.select(schema), &mut *file)?;
        file.finish()
    }
}

struct Locked(Box<dyn crate::connector::Staged>, File);

impl crate::connector::Staged for Locked {
    fn commit(self: Box<Self>) -> Result<()> {
        let Locked(staged, _lock) = *self;
        staged.commit()
    }
}
