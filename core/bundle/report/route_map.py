"""Draws the map of routes as SVG: left to right, and as a list for a narrow screen."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from xml.etree.ElementTree import Element

from bootmedic.core.bundle.report.markup import icon, tag
from bootmedic.core.model.route_tree import Edge, Node, route_tree
from bootmedic.core.model.snapshot import Diagnosis

_WIDTH, _HEIGHT, _ROW, _COLUMN, _INDENT = 200, 44, 52, 290, 52
_MOST_LETTERS = 18


@dataclass(frozen=True, slots=True)
class _Box:
    node: Node
    x: float
    y: float
    children: tuple["_Box", ...]

    @property
    def middle(self) -> float:
        return self.y + _HEIGHT / 2

    def walk(self) -> Iterator["_Box"]:
        yield self
        for child in self.children:
            yield from child.walk()


# From a box to its child: the line, and where to mark a break in it.
_Line = Callable[[_Box, _Box], tuple[str, float, float]]


def route_map(diagnosis: Diagnosis) -> Element:
    root = route_tree(diagnosis)
    return tag(
        "div",
        _drawing(_across(root, 0, count()), _curve, "wide"),
        _drawing(_down(root, 0, count()), _elbow, "narrow"),
        css_class="card map",
    )


def _across(node: Node, level: int, rows: Iterator[int]) -> _Box:
    children = tuple(_across(child, level + 1, rows) for child in node.children)
    y = (children[0].y + children[-1].y) / 2 if children else next(rows) * _ROW
    return _Box(node, level * _COLUMN, y, children)


def _down(node: Node, level: int, rows: Iterator[int]) -> _Box:
    y = next(rows) * _ROW
    return _Box(node, level * _INDENT, y, tuple(_down(c, level + 1, rows) for c in node.children))


def _curve(parent: _Box, box: _Box) -> tuple[str, float, float]:
    start, end = parent.x + _WIDTH, box.x - 22
    bend = (start + end) / 2
    path = f"M{start} {parent.middle}C{bend} {parent.middle} {bend} {box.middle} {end} {box.middle}"
    return f"{path}H{box.x}", end, box.middle


def _elbow(parent: _Box, box: _Box) -> tuple[str, float, float]:
    path = f"M{parent.x + 20} {parent.y + _HEIGHT}V{box.middle - 8}q0 8 8 8H{box.x}"
    return path, box.x - 15, box.middle


def _drawing(root: _Box, line: _Line, css_class: str) -> Element:
    boxes = list(root.walk())
    links = [(box, child) for box in boxes for child in box.children]
    width, height = max(b.x for b in boxes) + _WIDTH + 2, max(b.y for b in boxes) + _HEIGHT + 2
    spoken = "; ".join(f"{a.node.title} to {b.node.title}: {b.node.status.word}" for a, b in links)
    # Links share their first stretch, where one that works must not css_class broken.
    links.sort(key=lambda link: link[1].node.edge is Edge.WORKS)
    return tag(
        "svg",
        *(_link(box.node.edge, *line(parent, box)) for parent, box in links),
        *map(_node, boxes),
        css_class=css_class,
        viewBox=f"-1 -1 {width} {height}",
        width=width,
        height=height,
        role="img",
        aria_label=spoken,
    )


def _link(edge: Edge, path: str, x: float, y: float) -> Element:
    link = tag("g", tag("path", d=path), css_class=f"link {edge.name.lower()}")
    if edge is Edge.BROKEN:
        link.append(tag("circle", cx=x, cy=y, r=9))
        link.append(icon("close", "bad", x=x - 8, y=y - 8, width=16, height=16))
    return link


def _node(box: _Box) -> Element:
    title, status = box.node.title, box.node.status
    half = _MOST_LETTERS // 2
    short = title if len(title) <= _MOST_LETTERS else f"{title[: half - 1]}…{title[-half:]}"
    return tag(
        "g",
        tag("title", title),
        tag("rect", width=_WIDTH, height=_HEIGHT, rx=8),
        icon(status.icon, status.colour, x=10, y=12, width=20, height=20),
        tag("text", short, css_class="name", x=39, y=19 if status.word else 27),
        tag("text", status.word, css_class=status.colour, x=39, y=35),
        css_class="node failing" if status.colour == "bad" else "node",
        transform=f"translate({box.x} {box.y})",
    )
