"""What the paths in search results and listings look like."""

import re

PATH = r"(?:[A-Za-z]:\\)?(?=[^\s:]{0,400}?(?:[/\\]|\.[A-Za-z]))[\w./\\@+~$\[\]()-]{1,400}"
# Files that nobody wrote.
NOISE = re.compile(r"__pycache__|node_modules/|\.git/|\.pyc\b|[Bb]inary file")
