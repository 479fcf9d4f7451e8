"""The default method: a search for subgroups, and then their networks, fitted together."""
