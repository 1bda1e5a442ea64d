//! `hush serve` from outside, over HTTP.

mod api;
mod faults;
mod http;
mod limits;
mod operating;
mod promises;
mod rich;
#[path = "../support/mod.rs"]
mod support;
mod tls;
