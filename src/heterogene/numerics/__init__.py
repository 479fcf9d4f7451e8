"""The numerical ideas that several methods share, each in one place."""
