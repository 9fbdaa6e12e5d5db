"""How much input keymill takes. Sizes are counted before anything that large is held in memory."""

from keymill.errors import InputError

MAX_FILE = 512 << 20
"""Bytes in one file, as it is stored and as it unpacks."""
MAX_ARCHIVE = 8 << 30
"""Bytes that all the files of one zip archive unpack to."""
MAX_DIVIDED = 8 << 30
"""Bytes in a file that is ingested in parts, as it is stored and as it unpacks."""
MAX_UNDIVIDED = 64 << 20
"""Characters of such a file in which one entry or comment must end."""
MAX_ARCHIVE_DEPTH = 2
"""An archive may hold archives, but they may not."""
MAX_RECORD = 20_000_000
"""Characters in one record's title, abstract and full text. A long book has a few million."""
MAX_PAGES = 10_000
"""Pages in one PDF."""
OUT_OF_MEMORY = "there is not enough memory to read the file; split it into smaller files, or allow more memory"


def check_size(size: int, verb: str = "has", divided: bool = False) -> None:
    if size > (limit := MAX_DIVIDED if divided else MAX_FILE):
        raise InputError(f"the file {verb} more than {limit >> 20:,} MiB, the limit; split it into smaller files")


def check_length(characters: int) -> None:
    if characters > MAX_RECORD:
        raise InputError(f"the record has more than {MAX_RECORD:,} characters, the limit; split it into parts")
