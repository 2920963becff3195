"""The core's operations, one module a domain."""
