//! Routes of matching.

routes![];
