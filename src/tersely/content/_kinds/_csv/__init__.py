"""CSV and TSV."""

from tersely.content._kinds._csv._kind import CSV
from tersely.content._kinds._csv._tables import has_usual_name, may_be_data

__all__ = ["CSV", "has_usual_name", "may_be_data"]
