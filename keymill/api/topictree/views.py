"""A tree as text, JSON or GraphML."""

from typing import BinaryIO

import msgspec

from keymill.api.topictree.tree import TopicTree, shown


def write(tree: TopicTree, format: str, stream: BinaryIO) -> None:
    """`format` is table (text), json, graphml, png, svg or pdf."""
    if format == "table":
        stream.write(f"{tree}\n".encode())
    elif format == "json":
        stream.write(msgspec.json.format(msgspec.json.encode(tree)) + b"\n")
    elif format == "graphml":
        _write_graphml(tree, stream)
    else:
        from keymill.api.topictree.picture import draw

        draw(tree, format, stream)


def _write_graphml(tree: TopicTree, stream: BinaryIO) -> None:
    import networkx

    graph = networkx.DiGraph(name=tree.heading)
    path: list[int] = []
    for node, (depth, topic) in enumerate(tree.walk()):
        graph.add_node(
            node, label=shown(topic.name), papers=topic.papers, depth=depth, also=shown("; ".join(topic.also))
        )
        path[depth:] = [node]
        if depth:
            graph.add_edge(path[-2], node)
    networkx.write_graphml_xml(graph, stream, named_key_ids=True)
