//! End-to-end tests: quality.
