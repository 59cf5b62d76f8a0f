//! End-to-end tests: link.
