//! Reading and writing dates.
