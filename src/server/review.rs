//! Routes of review.

routes![];
