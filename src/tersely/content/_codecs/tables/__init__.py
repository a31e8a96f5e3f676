"""The table form, for records and other data."""
