"""keymill on files and records, in this process, with no server."""

from keymill.api.extractor import Extractor, extract
from keymill.api.scoring import score
from keymill.api.sources import read

__all__ = ["Extractor", "extract", "read", "score"]
