"""What draws itself in a notebook, and prints as text anywhere else."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from html import escape
from typing import Any, Generic

from . import _native
from .tables import FrameT, Path

# A cluster with more links is listed, and not drawn.
MOST_DRAWN = 24
LONGEST_LABEL = 20


class Page:
    """A report for people."""

    def __init__(self, page: dict[str, Any]) -> None:
        self._page = page

    def save(self, path: Path) -> None:
        """Writes it as one HTML file, with no script."""
        with open(path, "w", encoding="utf-8") as file:
            file.write(self._render("html"))

    def _render(self, form: str) -> str:
        return _native.render(json.dumps(self._page), form)

    def __repr__(self) -> str:
        return self._render("text").strip("\n")

    def _repr_html_(self) -> str:
        return self._render("fragment")


class Details(Page):
    """A page, with the same facts as plain data in `details`. Indexing it indexes those."""

    def __init__(self, described: str) -> None:
        parts = json.loads(described)
        super().__init__(parts["page"])
        self.details: Any = parts["details"]

    def __getitem__(self, key: str | int) -> Any:
        return self.details[key]

    def __iter__(self) -> Iterator[Any]:
        yield from self.details


class Cluster(Details, Generic[FrameT]):
    """The rows that are one thing. Its details are the `members`' ids, and the `links` between them."""

    def __init__(self, described: str, rows: FrameT) -> None:
        super().__init__(described)
        self.rows = rows

    def _repr_html_(self) -> str:
        return super()._repr_html_() + _graph(self["members"], self["links"])


def _depth_first(members: list[str], links: list[dict[str, Any]]) -> list[str]:
    """In this order around a circle, the links of a tree do not cross."""
    ends = [(link["id"], link["hit_id"]) for link in links]
    names: list[str] = []
    pending = members[::-1]
    while pending:
        name = pending.pop()
        if name not in names:
            names.append(name)
            pending += [other for pair in ends if name in pair for other in pair]
    return names


def _graph(members: list[str], links: list[dict[str, Any]]) -> str:
    """The rows on a circle. A link that was refused is dashed, and leads to a hollow row."""
    if not 0 < len(links) < MOST_DRAWN:
        return ""
    names = _depth_first(members, links)
    radius = 60 + 9 * len(names)
    angles = {name: math.tau * at / len(names) + math.pi for at, name in enumerate(names)}
    places = {name: (radius * math.cos(angle), radius * math.sin(angle)) for name, angle in angles.items()}
    shapes = []
    for link in links:
        (x1, y1), (x2, y2) = places[link["id"]], places[link["hit_id"]]
        stroke = 'stroke="#3b6fd4"' if link["matched"] else 'stroke="#d4563b" stroke-dasharray="5 4"'
        ends = f'x1="{x1:.0f}" y1="{y1:.0f}" x2="{x2:.0f}" y2="{y2:.0f}"'
        shapes.append(f'<line {ends} {stroke} stroke-width="2"><title>{escape(link["reason"])}</title></line>')
        x, y = (x1 + x2) / 2, (y1 + y2) / 2
        shapes.append(
            f'<text x="{x:.0f}" y="{y - 5:.0f}" text-anchor="middle" opacity=".7">{link["probability"]}</text>'
        )
    for name, (x, y) in places.items():
        paint = 'fill="#3b6fd4"' if name in members else 'fill="#fff" stroke="#d4563b" stroke-width="2"'
        anchor, shift = ("end", -12) if x < 0 else ("start", 12)
        label = escape(name if len(name) <= LONGEST_LABEL else name[:LONGEST_LABEL] + "…")
        shapes.append(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="7" {paint}/>')
        shapes.append(f'<text x="{x + shift:.0f}" y="{y + 4:.0f}" text-anchor="{anchor}">{label}</text>')
    width = 2 * (radius + 8 * LONGEST_LABEL)
    height = 2 * round(max(abs(y) for _, y in places.values()) + 24)
    box = f'width="{width}" height="{height}" viewBox="{-width // 2} {-height // 2} {width} {height}"'
    style = 'font-size="12" font-family="sans-serif" fill="currentColor" style="max-width:100%"'
    return f'<svg role="img" aria-label="The links of the cluster" {box} {style}>{"".join(shapes)}</svg>'
