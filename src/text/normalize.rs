//! Folding accents, case and punctuation.
