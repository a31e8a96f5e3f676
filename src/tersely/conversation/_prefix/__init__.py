"""The rest of a request: its tool definitions, and what the provider's cache needs of it."""
