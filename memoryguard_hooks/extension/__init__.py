"""Plugins: the hooks that they may implement, what they declare, and the manager that calls them."""
