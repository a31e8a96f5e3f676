"""CSV and TSV."""

from tersely.content._kinds._csv._kind import CSV

__all__ = ["CSV"]
