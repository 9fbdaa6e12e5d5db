"""The methods by name. Each is imported when it is first used."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from keymill.errors import unknown

if TYPE_CHECKING:
    from keymill.models.method import Method

METHODS = {
    "auto": "keymill.models.auto.method:Auto",
    "bibrank": "keymill.models.bibrank:BibRank",
    "contextualrank": "keymill.models.contextualrank:ContextualRank",
    "embedrank": "keymill.models.embedrank:EmbedRank",
    "htm": "keymill.models.htm:HTM",
    "keybert": "keymill.models.keybert:KeyBERT",
    "multipartiterank": "keymill.models.multipartiterank:MultipartiteRank",
    "positionrank": "keymill.models.positionrank:PositionRank",
}
DEFAULT_METHOD = "auto"


def method_class(name: str) -> "type[Method]":
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    found: type[Method] = resolve_name(METHODS[name])
    return found
