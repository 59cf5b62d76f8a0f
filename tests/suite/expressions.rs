//! End-to-end tests: expressions.
