//! Files in and out, through the public interface.
#![cfg(test)]

mod columns;
mod fuzzed;
mod limits;
mod metrics;
mod model_file;
mod mutations;
mod reading;
mod saved_tables;
mod splitting;
mod stored_maps;
mod tuning;
mod workbooks;
