//! Finds the nearest of many strings without comparing them all.
