"""The command that lists the methods."""

import json
import textwrap
from enum import StrEnum
from typing import Annotated, Any

import typer
from typer import Argument, Option

from keymill.cli.output import printable, say, table
from keymill.errors import KeymillError
from keymill.models.registry import DEFAULT_METHOD, METHODS, method_class, method_names, plugin_package

app = typer.Typer()
_WIDTH = 80


class Format(StrEnum):
    table = "table"
    json = "json"


@app.command()
def methods(
    name: Annotated[str | None, Argument(metavar="[METHOD]")] = None,
    format: Annotated[Format, Option("--format", "-f", case_sensitive=False)] = Format.table,
) -> None:
    """List the methods, or show one with its parameters."""
    found = _all() if name is None else _facts(name.lower())
    if format is Format.json:
        print(json.dumps(found, indent=2))
    elif isinstance(found, list):
        _print_list(found)
    else:
        _print_one(found)


def _facts(name: str) -> dict[str, Any]:
    from keymill.models.method import describe_parameters

    kind = method_class(name)
    return {
        "name": name,
        "default": name == DEFAULT_METHOD,
        "summary": kind.summary(),
        "paper": kind.paper,
        "needs": kind().needs,
        "package": plugin_package(name),
        "parameters": [parameter._asdict() for parameter in describe_parameters(kind)],
    }


def _all() -> list[dict[str, Any]]:
    """A plug-in that cannot be used is named on standard error."""
    from keymill.models import plugins

    found = []
    for name in method_names():
        try:
            found.append(_facts(name))
        except KeymillError as error:
            say(f"keymill: {error}")
    for name, entries in plugins.declared().items():
        for entry in entries if name in METHODS else ():
            say(f'keymill: the method "{name}" of {plugins.package_of(entry)} is ignored, as that name is built in')
    return found


def _print_list(found: list[dict[str, Any]]) -> None:
    rows = [("method", "needs", "paper")]
    for facts in found:
        paper = facts["paper"] + (f" (from {facts['package']})" if facts["package"] else "")
        rows.append((facts["name"] + " (default)" * facts["default"], _needs(facts), paper))
    names = max(len(row[0]) for row in rows) + 2
    widths = names, 18, max(_WIDTH - names - 18, 20)
    for name, needs, paper in rows:
        cells = [name], needs.split(", "), textwrap.wrap(paper, widths[2])
        for line in range(max(map(len, cells))):
            parts = ("".join(cell[line : line + 1]).ljust(width) for cell, width in zip(cells, widths, strict=True))
            print(printable("".join(parts).rstrip()))
    print("\n`keymill methods METHOD` says what one does, and lists its parameters.")


def _print_one(facts: dict[str, Any]) -> None:
    from keymill.models.labels import as_text

    package = facts["package"] and f"Package: {facts['package']}"
    for line in filter(None, (facts["summary"], f"Paper: {facts['paper']}", f"Needs: {_needs(facts)}", package)):
        print(printable(textwrap.fill(line, _WIDTH)))
    print()
    rows = [
        (each["name"], "" if each["default"] is None else as_text(each["default"]), each["values"], each["meaning"])
        for each in facts["parameters"]
    ]
    table(("parameter", "default", "values", "meaning"), rows)


def _needs(facts: dict[str, Any]) -> str:
    return ", ".join(facts["needs"]) or "nothing"
