//! Probabilistic matching and clustering.
