//! Which of today's clusters inherit yesterday's ids.

use rayon::prelude::*;

/// Rows that were in one cluster, and are now in a cluster with another id.
pub struct Change {
    pub old: u32,
    /// The first row of the cluster that they are in now.
    pub first_row: u32,
    pub rows: usize,
    /// Their old id is gone. Otherwise it stays with other rows, and these were split from them.
    pub is_merge: bool,
}

/// For each row that is the first of its cluster, the old cluster whose id it takes, and what changed.
/// `before` is each row's old cluster, a number below `known`. The largest overlaps choose first, then the oldest ids.
pub fn inherit(first_of: &[u32], before: &[Option<u32>], known: usize) -> (Vec<Option<u32>>, Vec<Change>) {
    let mut moves: Vec<(u32, u32)> =
        before.iter().zip(first_of).filter_map(|(old, &first)| Some(((*old)?, first))).collect();
    moves.par_sort_unstable();
    let mut overlaps: Vec<&[(u32, u32)]> = moves.chunk_by(|a, b| a == b).collect();
    overlaps.par_sort_by_key(|overlap| std::cmp::Reverse(overlap.len()));
    let (mut heirs, mut is_given) = (vec![None; first_of.len()], vec![false; known]);
    overlaps.retain(|overlap| {
        let (old, first) = overlap[0];
        let inherits = !is_given[old as usize] && heirs[first as usize].is_none();
        if inherits {
            (heirs[first as usize], is_given[old as usize]) = (Some(old), true);
        }
        !inherits
    });
    overlaps.sort_unstable();
    let change = |overlap: &&[(u32, u32)]| {
        let (old, first_row) = overlap[0];
        Change { old, first_row, rows: overlap.len(), is_merge: !is_given[old as usize] }
    };
    (heirs, overlaps.iter().map(change).collect())
}
