//! Reviewing pairs.
