"""Source code: recognising it, finding its definitions, and removing its comments."""
