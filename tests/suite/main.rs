//! Tests that use matchbook as a user does. They share one binary, because linking is slow.

mod cases;
mod command_line;
mod drafts;
mod expressions;
mod formats;
mod index;
mod invariants;
mod layout;
mod library;
mod link;
mod manual;
mod matches;
mod nearest;
mod parsers;
mod projects;
mod quality;
mod recipes;
mod release;
mod review;
mod server;
mod steps;
mod support;
mod unattended;
mod workbooks;
