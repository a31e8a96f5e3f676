"""The stage that drops or summarises old messages."""
