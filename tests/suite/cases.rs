//! End-to-end tests: cases.
