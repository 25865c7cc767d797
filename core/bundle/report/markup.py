"""Builds the page as a tree of elements, so that a string can only ever be text."""

import re
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, fromstring

from bootmedic import resources
from bootmedic.core.bundle.report.words import visible
from bootmedic.core.model.status import Status

Child = Element | str | None
_CODE = re.compile(r"`([^`]+)`")


def tag(name: str, /, *children: Child, css_class: str = "", **attributes: str | float) -> Element:
    """Make an element. An underscore in an attribute's name stands for a dash."""
    element = Element(name, {"class": css_class} if css_class else {})
    for key, value in attributes.items():
        element.set(key.replace("_", "-"), visible(str(value)))
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + visible(child)
        elif child:
            element.text = (element.text or "") + visible(child)
    return element


def prose(text: str) -> list[Child]:
    """Split a finding's sentences, so that what is in backticks is set as code."""
    return [tag("code", part) if i % 2 else part for i, part in enumerate(_CODE.split(text))]


def icon(name: str, colour: str, **place: float) -> Element:
    use = tag("use", href=f"#icon-{name}")
    return tag("svg", use, css_class=f"icon {colour}", aria_hidden="true", **place)


def badge(status: Status) -> Element:
    return tag(
        "span", icon(status.icon, status.colour), status.word, css_class=f"badge {status.colour}"
    )


def icons_used_in(body: Element) -> Element:
    """Return the window's icons that the page uses, each drawn once for `icon` to refer to."""
    sheet = tag("svg", css_class="symbols", aria_hidden="true")
    for name in sorted({use.attrib["href"].removeprefix("#icon-") for use in body.iter("use")}):
        symbol = fromstring((resources.FOLDER / "icons" / f"{name}.svg").read_bytes())
        for shape in symbol.iter():
            shape.tag = shape.tag.rpartition("}")[2]
            if shape.get("stroke") == "white":
                shape.set("class", "cut-out")
        symbol.tag = "symbol"
        symbol.set("id", f"icon-{name}")
        sheet.append(symbol)
    return sheet


def section(anchor: str, heading: str, *children: Child) -> Element:
    return tag("section", tag("h2", heading), *children, id=anchor)


def table(heads: Sequence[str], rows: Iterable[Sequence[Child]], css_class: str = "") -> Element:
    """Make a table, without the columns that are empty throughout."""
    cells = list(rows)
    columns = [i for i in range(len(heads)) if any(row[i] not in (None, "") for row in cells)]
    head = tag("tr", *(tag("th", heads[i], scope="col") for i in columns))
    body = (tag("tr", *(tag("td", row[i]) for i in columns)) for row in cells)
    return tag("table", tag("thead", head), tag("tbody", *body), css_class=css_class)
