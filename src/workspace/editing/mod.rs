//! Reading and changing the YAML of projects.

pub(super) mod declarations;
pub mod editor;
pub(super) mod projects;
pub(super) mod renaming;
pub mod replaced;
pub(super) mod schedules;
pub(super) mod secrets;
pub mod yaml;
pub(super) mod yaml_text;
