//! Internal to Riposte: commands and MCP servers that a request can call. No stability promise.
