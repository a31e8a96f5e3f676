"""A model's summaries: the prompt, the check of their facts, and keeping them."""
