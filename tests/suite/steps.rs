//! End-to-end tests: steps.
