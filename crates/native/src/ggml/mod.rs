//! Graphs on ggml.

#![allow(unsafe_code)]

mod data_type;

pub use data_type::DataType;
