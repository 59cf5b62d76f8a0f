//! Plans a recipe, executes it, and reports.
