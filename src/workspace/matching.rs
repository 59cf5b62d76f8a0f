//! Matching two datasets, and looking one person up.
