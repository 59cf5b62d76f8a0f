//! Lasting entity ids.
