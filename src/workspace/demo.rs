//! The demo that `init` writes.
