"""Clinker's regular expressions, which have the syntax of Rust's `regex` crate."""
