//! Tests that use matchbook as a user does. They share one binary, because linking is slow.

mod cases;
mod expressions;
mod index;
mod link;
mod projects;
mod quality;
mod review;
mod server;
mod steps;
mod support;
