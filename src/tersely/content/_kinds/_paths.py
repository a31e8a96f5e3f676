"""What search results and listings know of paths."""

import re

# Files that nobody wrote.
NOISE = re.compile(r"__pycache__|node_modules/|\.git/|\.venv/|site-packages/|\.pyc\b|[Bb]inary file")
