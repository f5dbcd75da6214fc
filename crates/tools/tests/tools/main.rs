//! The toolbox as its caller meets it, with real child processes and a real MCP server.

mod commands;
mod config;
mod phrases;
mod servers;
mod shortlist;
mod support;
