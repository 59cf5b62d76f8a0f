//! Reading and writing numbers.
