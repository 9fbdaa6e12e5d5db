"""The methods by name. Each is imported when it is first used."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from keymill.errors import unknown

if TYPE_CHECKING:
    from keymill.models.method import Method
    from keymill.models.plugins import Plugin

METHODS = {
    "auto": "keymill.models.auto.method:Auto",
    "bibrank": "keymill.models.bibrank:BibRank",
    "bilstm-crf": "keymill.models.neural.bilstmcrf:BiLSTMCRF",
    "ceke": "keymill.models.ceke:CeKE",
    "collabrank": "keymill.models.collabrank:CollabRank",
    "contextualrank": "keymill.models.contextualrank:ContextualRank",
    "copyrnn": "keymill.models.neural.copyrnn:CopyRNN",
    "embedrank": "keymill.models.embedrank:EmbedRank",
    "ensemble": "keymill.models.ensemble:Ensemble",
    "expandrank": "keymill.models.expandrank:ExpandRank",
    "firstphrases": "keymill.models.firstphrases:FirstPhrases",
    "htm": "keymill.models.htm:HTM",
    "kea": "keymill.models.kea:KEA",
    "keybert": "keymill.models.keybert:KeyBERT",
    "kpminer": "keymill.models.kpminer:KPMiner",
    "multipartiterank": "keymill.models.multipartiterank:MultipartiteRank",
    "positionrank": "keymill.models.positionrank:PositionRank",
    "scake": "keymill.models.scake:SCAKE",
    "sgrank": "keymill.models.sgrank:SGRank",
    "singlerank": "keymill.models.singlerank:SingleRank",
    "textrank": "keymill.models.textrank:TextRank",
    "tfidf": "keymill.models.tfidf:TfIdf",
    "topicalpagerank": "keymill.models.topicalpagerank:TopicalPageRank",
    "topicrank": "keymill.models.topicrank:TopicRank",
    "wingnus": "keymill.models.wingnus:WINGNUS",
    "yake": "keymill.models.yake:YAKE",
}
DEFAULT_METHOD = "auto"


def method_names() -> list[str]:
    """The built-in methods, and then other packages'."""
    from keymill.models import plugins

    return [*METHODS, *sorted(plugins.declared().keys() - METHODS.keys())]


def method_class(name: str) -> "type[Method]":
    found: type[Method] = resolve_name(METHODS[name]) if name in METHODS else _plugin(name).kind
    return found


def plugin_package(name: str) -> str | None:
    """The name and version of the package that has the method, unless that is keymill."""
    return None if name in METHODS else _plugin(name).package


def _plugin(name: str) -> "Plugin":
    from keymill.models import plugins

    try:
        return plugins.load(name)
    except KeyError:
        raise unknown("method", name, method_names()) from None
