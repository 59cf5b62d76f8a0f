//! The expression language: parse, bind, evaluate.
