"""What the API and the pages share. All of it blocks, so call it from plain `def` routes."""

import os
import re
import shutil
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from functools import cache
from threading import Lock
from typing import Annotated, Any

import msgspec
from fastapi import Depends, UploadFile
from filelock import FileLock

from keymill import settings
from keymill.api.vectorcache import VectorCache
from keymill.db.jobs import Job, State
from keymill.errors import InputError, KeymillError, ServiceError, UsageError
from keymill.formats.files import printable_name
from keymill.models.encoders import DEFAULT_ENCODER
from keymill.models.ranker import Ranker
from keymill.models.recipe import Recipe
from keymill.records import Record, Result
from keymill.stack import processes
from keymill.web import choices
from keymill.workers import NO_LIBRARY
from keymill.workers.client import Client

MOST_TEXTS = 50
MOST_CHARACTERS = 100_000
MOST_SLOW_CHARACTERS = 10_000
MOST_FILES = 1000
MOST_EVALUATED = 10
_QUICK = ("auto", "bibrank", "firstphrases", "kpminer", "positionrank", "singlerank", "textrank", "tfidf", "yake")
_FIT_SECONDS = 20
_WARM_RANKERS = 32
_WARM_BYTES = 512 << 20

_warm: OrderedDict[tuple[bytes, int | None], Ranker] = OrderedDict()
_ranking = Lock()
"""Guards `_warm` and what it holds: no method, least of all a plug-in, promises to be safe in threads."""


@cache
def client() -> Client:
    return Client()


async def _client() -> Client:
    return client()


SharedClient = Annotated[Client, Depends(_client)]


def flower_address() -> str | None:
    return os.environ.get("KEYMILL_FLOWER_URL") or processes.address("flower")


def safe_recipe(method: str | None = None, parameters: Mapping[str, object] = {}, **options: Any) -> Recipe:
    """As `Recipe.make`, but nothing in it can name a file or a model of the requester's choice."""
    choices.check(method, parameters, options, [DEFAULT_ENCODER, *settings.web_encoders()])
    return Recipe.make(method, parameters, **options)


def extract_now(records: Sequence[Record], recipe: Recipe, library: str | Sequence[str] | None = None) -> list[Result]:
    """Rank a few records here. Workers fit the library, which is a selection or several, and by default empty."""
    _check_work(records, recipe)
    fit = _fit(recipe, library) if recipe.learns and library and library not in (NO_LIBRARY, [NO_LIBRARY]) else None
    key = msgspec.json.encode(recipe), fit
    with _ranking:
        if key not in _warm:
            _warm[key] = Ranker(recipe, client().model(fit).fitted if fit else None, VectorCache())
        _warm.move_to_end(key)
        while len(_warm) > 1 and (len(_warm) > _WARM_RANKERS or _warm_bytes() > _WARM_BYTES):
            _warm.popitem(last=False)
        return _warm[key].rank(records)


def ingest_uploads(files: Sequence[UploadFile], collection: str, topic: str = "") -> Job:
    """A collection knows a file by its path, so an upload passes through one that depends only on its name."""
    names = [_file_name(file.filename or "") for file in files]
    if not 1 <= len(names) <= MOST_FILES:
        raise UsageError(f"{len(names):,} files were sent; choose 1 to {MOST_FILES:,}")
    if len(set(map(str.casefold, names))) < len(names):
        raise UsageError("two files have the same name, so one would replace the other; rename one")
    folder = settings.private_folder("uploads")
    with FileLock(folder / ".lock"):
        try:
            for file, name in zip(files, names, strict=True):
                with (folder / name).open("wb") as copy:
                    shutil.copyfileobj(file.file, copy)
            return client().ingest([folder / name for name in names], collection, topic=topic)
        except InputError as error:
            raise InputError(as_uploaded(str(error))) from None
        except OSError as error:
            raise ServiceError(f"the server cannot store the upload: {error.strerror}; tell its operator") from error
        finally:
            for name in names:
                (folder / name).unlink(missing_ok=True)


def as_uploaded(text: str) -> str:
    """A source or a message, with uploaded files under the names that their sender knows."""
    return text.replace(os.path.normpath(settings.home() / "uploads") + os.sep, "")


def _file_name(given: str) -> str:
    name = printable_name(re.split(r"[/\\]", given)[-1]).lstrip(". ")
    if not 1 <= len(name.encode()) <= 200:
        raise UsageError("a file has no name, or one of more than 200 bytes; choose a file, or rename it")
    return name


def _check_work(records: Sequence[Record], recipe: Recipe) -> None:
    advice = "upload the texts and submit a job"
    if recipe.trained:
        raise UsageError(f"{recipe.label} trains on its library, which takes too long for an answer at once; {advice}")
    if len(records) > MOST_TEXTS:
        raise UsageError(f"{len(records):,} texts are more than the {MOST_TEXTS} that are ranked at once; {advice}")
    limit = MOST_CHARACTERS if recipe.method in _QUICK else MOST_SLOW_CHARACTERS
    if (size := sum(len(each.title) + len(each.abstract) + len(each.text) for each in records)) > limit:
        raise UsageError(
            f"{size:,} characters are more than the {limit:,} that {recipe.method} ranks at once; {advice}"
        )


def _fit(recipe: Recipe, library: str | Sequence[str]) -> int:
    """The job that has fitted the library as it is now."""
    job = client().fit(library, recipe)
    try:
        job = client().wait(job, timeout=_FIT_SECONDS)
    except TimeoutError:
        raise ServiceError(f"job {job.id} is still learning from the library; ask again when it is done") from None
    if job.state != State.DONE:
        raise KeymillError(f"job {job.id}, which learns from the library, is {job.state}: {job.message}")
    return job.id


def _warm_bytes() -> int:
    return sum(len(ranker.fitted or b"") + len(recipe) for (recipe, _), ranker in _warm.items())
