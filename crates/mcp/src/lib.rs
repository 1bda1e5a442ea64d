//! The hush MCP server and its installers.
