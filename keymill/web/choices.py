"""Which choices a request may make. They are checked as text, before any method is built from them."""

from collections.abc import Collection, Mapping
from os import PathLike

from keymill.errors import UsageError
from keymill.models.labels import parse_label, split_labels
from keymill.models.method import describe_parameters
from keymill.models.registry import DEFAULT_METHOD, METHODS, method_class

MOST_MEMBERS = 5
_OPTIONS = ("top", "min_score", "present_only", "explain", "block", "vocabulary")


def check(
    method: str | None, parameters: Mapping[str, object], options: Mapping[str, object], encoders: Collection[str]
) -> None:
    for name in ("block", "vocabulary"):
        if isinstance(options.get(name), str | PathLike):
            raise UsageError(f"{name} cannot name a file here; give a list of terms")
    named = {key: value for key, value in options.items() if key not in _OPTIONS}
    _check_method(method or DEFAULT_METHOD, {**parameters, **named}, encoders)


def _check_method(label: str, parameters: Mapping[str, object], encoders: Collection[str]) -> None:
    name, own = parse_label(label)
    for key, value in [*parameters.items(), *own.items()]:
        if key == "tagger":
            if value != "":
                raise UsageError("tagger loads a model, so a request cannot set it; leave it out")
        elif key == "encoder":
            if value not in encoders:
                raise UsageError(
                    f"this server does not allow that encoder; use {' or '.join(encoders)}, "
                    "or ask its operator to add it to KEYMILL_ENCODERS"
                )
        elif (name, key) == ("ensemble", "methods"):
            if len(members := split_labels(str(value))) > MOST_MEMBERS:
                raise UsageError(f"an ensemble has at most {MOST_MEMBERS} members here; leave some out")
            for member in members:
                if parse_label(member)[0] == "ensemble":
                    raise UsageError("an ensemble cannot be a member of another; list all the methods in one")
                _check_method(member, {}, encoders)
        elif name not in METHODS and _is_free_text(name, key):
            raise UsageError(f"{key} of the plug-in {name} could name a file, so a request cannot set it; leave it out")


def _is_free_text(name: str, key: str) -> bool:
    return any(each.name == key and each.values == "text" for each in describe_parameters(method_class(name)))
