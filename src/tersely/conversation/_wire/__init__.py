"""One adapter for each wire format: it finds the tool results in a message, and puts new text back."""
