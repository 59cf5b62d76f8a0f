//! The one-to-one choice of pairs with the greatest total gain.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

/// `offers` are a left, a right and a gain above zero, those of one left together. Gives the chosen ones.
///
/// The Hungarian method on a sparse graph: each left in turn follows the cheapest chain of
/// displacements, which ends at a free right or with someone giving up.
pub fn assign(offers: &[(u32, u32, i64)]) -> Vec<usize> {
    let mut lefts = Vec::new();
    for same in offers.chunk_by(|a, b| a.0 == b.0) {
        let start = lefts.last().map_or(0, |last: &std::ops::Range<usize>| last.end);
        lefts.push(start..start + same.len());
    }
    let (mut price, mut holder) = (HashMap::<u32, i64>::new(), HashMap::<u32, usize>::new());
    let mut held: Vec<Option<usize>> = vec![None; lefts.len()];
    for newcomer in 0..lefts.len() {
        let profit =
            |offer: usize, price: &HashMap<u32, i64>| offers[offer].2 - price.get(&offers[offer].1).unwrap_or(&0);
        // A move is its cost, then the left that makes it and the offer that it takes, or none to give up.
        // At equal cost a free right comes first, and then the later left yields.
        let mut moves = BinaryHeap::new();
        let mut reached = HashMap::<u32, (i64, usize, usize)>::new();
        let (mut left, mut base) = (newcomer, 0);
        let (cost, last) = loop {
            moves.push(Reverse((base, true, Reverse(left), None)));
            let is_held = |offer: usize| holder.contains_key(&offers[offer].1);
            moves.extend(
                lefts[left]
                    .clone()
                    .map(|offer| Reverse((base - profit(offer, &price), is_held(offer), Reverse(left), Some(offer)))),
            );
            let is_new = |offer: Option<usize>| offer.is_none_or(|offer| !reached.contains_key(&offers[offer].1));
            let next = std::iter::from_fn(|| moves.pop()).find(|Reverse((.., offer))| is_new(*offer));
            let Some(Reverse((cost, _, Reverse(mover), offer))) = next else { break (0, (newcomer, None)) };
            match offer.and_then(|offer| Some((offer, *holder.get(&offers[offer].1)?))) {
                Some((offer, displaced)) => {
                    reached.insert(offers[offer].1, (cost, mover, offer));
                    (left, base) = (displaced, cost + held[displaced].map_or(0, |own| profit(own, &price)));
                }
                None => break (cost, (mover, offer)),
            }
        };
        for (right, (earlier, ..)) in &reached {
            *price.entry(*right).or_default() += cost - earlier;
        }
        let mut step = Some(last);
        while let Some((mover, offer)) = step {
            holder.extend(offer.map(|offer| (offers[offer].1, mover)));
            let freed = std::mem::replace(&mut held[mover], offer);
            step = freed.and_then(|own| reached.get(&offers[own].1)).map(|&(_, mover, offer)| (mover, Some(offer)));
        }
    }
    held.into_iter().flatten().collect()
}
