//! hush for AI agents: the MCP server, its installers, and the hook for permission prompts.
//!
//! The server is a local client like the command line. It encrypts here, and never is an endpoint
//! of the hush server, which would then see every secret that an agent sends.

mod arguments;
mod catalogue;
mod error;
mod folder;
pub mod hook;
mod input;
pub mod install;
mod jobs;
mod server;
mod tools;
mod transcript;
mod ui;

pub use error::McpError;
pub use server::serve;
