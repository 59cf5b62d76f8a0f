//! Cleaning and validation.
