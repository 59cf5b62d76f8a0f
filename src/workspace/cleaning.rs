//! Profiles and drafted cleaning rules.
