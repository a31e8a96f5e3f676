"""The values that JSON, YAML, XML and printed objects are parsed into."""
