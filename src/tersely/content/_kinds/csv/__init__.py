"""CSV and TSV."""

from tersely.content._kinds.csv.kind import CSV
from tersely.content._kinds.csv.tables import has_usual_name, may_be_data

__all__ = ["CSV", "has_usual_name", "may_be_data"]
