//! A join against a table held in memory.

use super::fuzzy::FuzzyKey;
use super::{How, Join, Matches, missing};
use crate::config::{Pairs, Spanned};
use crate::error::{Error, Result};
use crate::step::{Planned, Planning};
use crate::table::{Cell, Column, Name, Schema, Value};

/// One pair of columns that must agree.
struct Key {
    left: Name,
    right: Name,
    /// For a fuzzy key, the column that gets the value found.
    found: Option<Name>,
}

pub fn plan(join: Join, planning: &mut Planning) -> Result<Planned> {
    let (dataset, other) = planning.reads(&join.dataset)?;
    let pairs = |option: Option<Spanned<Pairs<_>>>| option.map_or(Vec::new(), |set| set.value.0);
    let theirs =
        |name: &Spanned<String>| name.check(|name| other.resolve(name).map_err(|error| error.context(&dataset.name)));
    let (fuzzy, strict, select) = (pairs(join.fuzzy), pairs(join.strict), pairs(join.select));
    let keys = Error::all(fuzzy.iter().chain(&strict).enumerate().map(|(at, (left, right))| {
        let left = planning.column(left)?;
        Ok(Key { right: theirs(right)?, found: (at < fuzzy.len()).then(|| format!("{left}_match").into()), left })
    }))?;
    let selected = Error::all(select.iter().map(|(new, right)| Ok((Name::from(new.as_str()), theirs(right)?))))?;
    if keys.is_empty() {
        return Err(
            Error::new("a join needs `strict`, `fuzzy` or `query`").hint("add `strict: {column: other column}`")
        );
    }
    let how = join.how.unwrap_or(How::Left);
    let selected = if how == How::Anti { Vec::new() } else { selected };
    if selected.is_empty() && how == How::Left {
        return Err(Error::new("`select` is missing").hint("add `select: {new column: other column}`"));
    }
    let added = keys.iter().filter_map(|key| key.found.clone()).chain(selected.iter().map(|(new, _)| new.clone()));
    let schema = planning.schema.with(added.filter(|_| how != How::Anti));
    let method = join.fuzzy_method.map(|method| method.value).unwrap_or_default();
    Ok(Planned::new(schema.clone(), move |rows, context| {
        let other = context.read(&dataset)?;
        let needed = keys.iter().map(|key| &key.right).chain(selected.iter().map(|(_, right)| right));
        let needed = Error::all(needed.map(|name| Ok((name.clone(), other.schema().resolve(name)?))));
        let needed = needed.map_err(|error| error.context(&dataset.name))?;
        let table = other.map(Schema::new(needed.iter().map(|(name, _)| name.clone())), move |batch| {
            let columns = needed.iter().map(|(name, stored)| Ok((name.clone(), batch.column(stored)?.compact())));
            Ok(batch.without_columns().with_columns(columns.collect::<Result<Vec<_>>>()?))
        });
        let table = table.collect()?;
        let right_keys: Vec<&Column> = keys.iter().map(|key| table.column(&key.right)).collect::<Result<_>>()?;
        let nearest: Vec<_> = keys
            .iter()
            .zip(&right_keys)
            .map(|(key, cells)| key.found.as_ref().map(|_| FuzzyKey::new(cells, method)))
            .collect();
        let lookup = Lookup::new(&right_keys, table.len());
        let home = context.catalog().home.clone();
        let most_matches = if selected.is_empty() { 1 } else { usize::MAX };
        let joined = rows.map(schema, move |mut batch| {
            let mut left_keys = Vec::new();
            for (key, nearest) in keys.iter().zip(&nearest) {
                let cells = batch.column(&key.left)?;
                left_keys.push(nearest.as_ref().map_or_else(|| cells.clone(), |nearest| nearest.of(cells)));
            }
            let found: Vec<_> = keys
                .iter()
                .zip(&left_keys)
                .filter_map(|(key, cells)| Some((key.found.clone()?, cells.clone())))
                .collect();
            let (mut matches, mut bytes) = (Matches::default(), Vec::new());
            for row in 0..batch.len() {
                let resolved = found.iter().all(|(_, cells)| !cells.cell(row).is_blank());
                let first = resolved.then(|| lookup.first(key_bytes(&left_keys, row, &mut bytes)?)).flatten();
                matches.add(
                    row,
                    std::iter::successors(first, |row| lookup.next[*row as usize]).take(most_matches),
                    how,
                );
            }
            matches.account(batch.len(), &context);
            batch = batch.with_columns(found);
            if matches.left.len() > batch.len() || how != How::Left {
                batch = batch.take(&matches.left);
            }
            for (new, right) in &selected {
                batch.set(new.clone(), table.column(right)?.take(&matches.right));
            }
            Ok(batch)
        });
        missing::fill_text(joined, &home)
    }))
}

/// From a key to the rows that have it, in order.
struct Lookup {
    first: foldhash::HashMap<smallvec::SmallVec<[u8; 24]>, u32>,
    next: Vec<Option<u32>>,
}

impl Lookup {
    fn new(keys: &[&Column], rows: usize) -> Lookup {
        let mut lookup = Lookup { first: Default::default(), next: vec![None; rows] };
        let mut bytes = Vec::new();
        lookup.first.reserve(rows);
        for row in (0..rows).rev() {
            if let Some(key) = key_bytes(keys.iter().copied(), row, &mut bytes) {
                lookup.next[row] = lookup.first.insert(smallvec::SmallVec::from_slice(key), row as u32);
            }
        }
        lookup
    }

    fn first(&self, key: &[u8]) -> Option<u32> {
        self.first.get(key).copied()
    }
}

/// The cells as they would be written, so that the number 7 finds the text `7`. `None` if all are blank.
fn key_bytes<'a, 'b>(
    keys: impl IntoIterator<Item = &'a Column>,
    row: usize,
    bytes: &'b mut Vec<u8>,
) -> Option<&'b [u8]> {
    const SEPARATOR: u8 = 0xff;
    bytes.clear();
    for cells in keys {
        match cells.cell(row) {
            Cell::Other(Value::Float(number)) if number.fract() == 0.0 && number.abs() < 1e15 => {
                bytes.extend(itoa::Buffer::new().format(*number as i64).as_bytes());
            }
            cell => bytes.extend(cell.to_text().as_bytes()),
        }
        bytes.push(SEPARATOR);
    }
    bytes.iter().any(|byte| *byte != SEPARATOR).then_some(bytes)
}
