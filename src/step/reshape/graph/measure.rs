//! An undirected graph, its connected components, and measures of its nodes as NetworkX defines them.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Result;
use crate::journal::Journal;
use crate::table::Value;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    Degree,
    Clustering,
    Triangles,
    ClosenessCentrality,
    Pagerank,
    SquareClustering,
    /// Within the node's own group.
    EigenvectorCentralityNumpy,
    All,
}

impl Measure {
    pub const EACH: [Measure; 7] = [
        Measure::Degree,
        Measure::Clustering,
        Measure::Triangles,
        Measure::ClosenessCentrality,
        Measure::Pagerank,
        Measure::SquareClustering,
        Measure::EigenvectorCentralityNumpy,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Measure::Degree => "degree",
            Measure::Clustering => "clustering",
            Measure::Triangles => "triangles",
            Measure::ClosenessCentrality => "closeness_centrality",
            Measure::Pagerank => "pagerank",
            Measure::SquareClustering => "square_clustering",
            Measure::EigenvectorCentralityNumpy => "eigenvector_centrality_numpy",
            Measure::All => "all",
        }
    }
}

pub struct Graph {
    /// Each node's neighbours, sorted and end to end, and where each list starts.
    neighbours: Vec<u32>,
    starts: Vec<usize>,
    /// The nodes, component by component, and where each component ends.
    members: Vec<u32>,
    ends: Vec<usize>,
    pub component_of: Vec<u32>,
}

impl Graph {
    pub fn new(nodes: usize, mut edges: Vec<(u32, u32)>) -> Graph {
        edges.extend_from_within(..);
        let half = edges.len() / 2;
        edges[half..].iter_mut().for_each(|edge| *edge = (edge.1, edge.0));
        edges.par_sort_unstable();
        edges.dedup();
        let mut graph = Graph {
            starts: (0..=nodes).map(|node| edges.partition_point(|edge| (edge.0 as usize) < node)).collect(),
            neighbours: edges.into_iter().map(|edge| edge.1).collect(),
            members: Vec::with_capacity(nodes),
            ends: Vec::new(),
            component_of: vec![u32::MAX; nodes],
        };
        let mut waiting = Vec::new();
        for first in 0..nodes as u32 {
            waiting.push(first);
            while let Some(node) = waiting.pop() {
                if graph.component_of[node as usize] == u32::MAX {
                    graph.component_of[node as usize] = graph.ends.len() as u32;
                    graph.members.push(node);
                    waiting.extend(graph.around(node));
                }
            }
            if graph.members.len() > graph.ends.last().copied().unwrap_or(0) {
                graph.ends.push(graph.members.len());
            }
        }
        graph
    }

    pub fn components(&self) -> impl Iterator<Item = &[u32]> {
        self.ends.iter().scan(0, |start, end| Some(&self.members[std::mem::replace(start, *end)..*end]))
    }

    fn len(&self) -> usize {
        self.component_of.len()
    }

    /// With the node itself, if it is linked to itself.
    fn around(&self, node: u32) -> &[u32] {
        &self.neighbours[self.starts[node as usize]..self.starts[node as usize + 1]]
    }

    fn others(&self, node: u32) -> impl Iterator<Item = u32> + Clone {
        self.around(node).iter().copied().filter(move |other| *other != node)
    }

    fn linked(&self, a: u32, b: u32) -> bool {
        a != b && self.around(a).binary_search(&b).is_ok()
    }

    /// How many other nodes are linked to both.
    fn shared(&self, a: u32, b: u32) -> usize {
        let (few, many) = if self.around(a).len() <= self.around(b).len() { (a, b) } else { (b, a) };
        self.others(few).filter(|node| self.linked(many, *node)).count()
    }

    pub fn measure(&self, measure: Measure, journal: &Journal) -> Result<Vec<Value>> {
        let of = |node: u32| -> Value {
            let others = self.others(node).count();
            let triangles = || self.others(node).map(|other| self.shared(node, other)).sum::<usize>() / 2;
            match measure {
                Measure::Triangles => triangles().into(),
                Measure::Clustering => ratio(2 * triangles(), others * others.saturating_sub(1)).into(),
                Measure::ClosenessCentrality => self.closeness(node).into(),
                Measure::SquareClustering => self.square_clustering(node).into(),
                // A link to itself has both its ends at the node.
                _ => (2 * self.around(node).len() - others).into(),
            }
        };
        match measure {
            Measure::Pagerank => Ok(self.pagerank(journal)?.into_iter().map(Value::from).collect()),
            Measure::EigenvectorCentralityNumpy => {
                Ok(self.eigenvector(journal)?.into_iter().map(Value::from).collect())
            }
            _ => (0..self.len() as u32).into_par_iter().map(|node| journal.check().map(|()| of(node))).collect(),
        }
    }

    fn closeness(&self, node: u32) -> f64 {
        let (mut seen, mut ring) = (foldhash::HashSet::from_iter([node]), vec![node]);
        let (mut distance, mut total) = (0, 0);
        while !ring.is_empty() {
            total += distance * ring.len();
            distance += 1;
            ring = ring.iter().flat_map(|node| self.others(*node)).filter(|node| seen.insert(*node)).collect();
        }
        ratio(seen.len() - 1, total) * ratio(seen.len() - 1, self.len() - 1)
    }

    fn square_clustering(&self, node: u32) -> f64 {
        let (mut squares, mut possible) = (0, 0);
        for (a, b) in self.others(node).flat_map(|a| self.others(node).filter(move |b| a < *b).map(move |b| (a, b))) {
            let closing = self.shared(a, b) - 1;
            let taken = closing + 1 + usize::from(self.linked(a, b));
            squares += closing;
            possible += self.others(a).count() + self.others(b).count() + closing - 2 * taken;
        }
        ratio(squares, possible)
    }

    fn pagerank(&self, journal: &Journal) -> Result<Vec<f64>> {
        const DAMPING: f64 = 0.85;
        let size = self.len() as f64;
        let mut ranks = vec![1.0 / size; self.len()];
        // Each round divides the error by 1/0.85 at least.
        for _ in 0..100 {
            journal.check()?;
            let stranded: f64 =
                (0..).zip(&ranks).filter(|(node, _)| self.around(*node).is_empty()).map(|(_, rank)| rank).sum();
            let given = |node: &u32| ranks[*node as usize] / self.around(*node).len() as f64;
            let received = |node| self.around(node).iter().map(given).sum::<f64>() + stranded / size;
            ranks = (0..self.len() as u32)
                .into_par_iter()
                .map(|node| (1.0 - DAMPING) / size + DAMPING * received(node))
                .collect();
        }
        Ok(ranks)
    }

    fn eigenvector(&self, journal: &Journal) -> Result<Vec<f64>> {
        let mut weights = vec![1.0; self.len()];
        for component in self.components() {
            for _ in 0..1000 {
                journal.check()?;
                // Keeping each node's own weight stops the iteration from swinging on a graph with two sides.
                let next =
                    |node: &u32| [node].into_iter().chain(self.around(*node)).map(|node| weights[*node as usize]).sum();
                let next: Vec<f64> = component.iter().map(next).collect();
                let length = next.iter().map(|weight| weight * weight).sum::<f64>().sqrt();
                let moves = component.iter().zip(next).map(|(node, weight)| {
                    (std::mem::replace(&mut weights[*node as usize], weight / length) - weight / length).abs()
                });
                if moves.fold(0.0, f64::max) < 1e-12 {
                    break;
                }
            }
        }
        Ok(weights)
    }
}

fn ratio(part: usize, whole: usize) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}
