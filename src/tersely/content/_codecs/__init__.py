"""The lossless forms. Each has a decoder, and is used only if it decodes back to its input."""
