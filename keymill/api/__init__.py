"""keymill on files and records, in this process, with no server."""

from keymill.api.bibliography import add_keywords
from keymill.api.extractor import Extractor, extract
from keymill.api.scoring import score
from keymill.api.sources import read

__all__ = ["Extractor", "add_keywords", "extract", "read", "score"]
