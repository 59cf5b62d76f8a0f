//! What matchbook keeps for itself, under `.matchbook/`.

mod home;

pub use home::Home;
