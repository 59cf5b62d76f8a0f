//! How names sound.
