//! File commands as recipes.
