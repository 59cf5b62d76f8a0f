//! Edit distances and Jaro-Winkler.
