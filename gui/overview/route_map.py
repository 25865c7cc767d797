"""Draws the live map of routes."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from bootmedic.core.model.route_tree import Edge, Node, route_tree
from bootmedic.core.model.snapshot import Diagnosis
from bootmedic.gui import theme
from bootmedic.gui.widgets import icons
from bootmedic.gui.widgets.text import tooltip

_ROW_GAP, _ICON, _MARK = 6, 20, 18
_EDGES = {
    Edge.WORKS: ("good", Qt.PenStyle.SolidLine),
    Edge.BROKEN: ("bad", Qt.PenStyle.SolidLine),
    Edge.UNTRIED: ("muted", Qt.PenStyle.DotLine),
}


class RouteMap(QWidget):
    """The tree of routes from this computer to the hosts, with the broken link marked."""

    host_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.root: Node | None = None
        self._node_height = 2 * self.fontMetrics().height() + 10
        self.setMouseTracking(True)
        self.setAccessibleName("Routes to the hosts")

    def show_diagnosis(self, diagnosis: Diagnosis) -> None:
        if (root := route_tree(diagnosis)) == self.root:
            return
        self.root = root
        rows = sum(not node.children for node in root.walk())
        self.setMinimumHeight(rows * (self._node_height + _ROW_GAP) - _ROW_GAP + 2)
        links = (
            f"{n.title} to {c.title}: {c.status.word}" for n in root.walk() for c in n.children
        )
        self.setAccessibleDescription("; ".join(links))
        self.update()

    def boxes(self) -> list[tuple[Node, QRectF, QRectF | None]]:
        """Return each node with its box and its parent's box."""
        if self.root is None:
            return []

        def depth(node: Node) -> int:
            return 1 + max(map(depth, node.children), default=0)

        columns, widest = depth(self.root), self.fontMetrics().horizontalAdvance("0") * 23
        width = min(widest, (self.width() - 2 - 46 * (columns - 1)) / columns)
        step = (self.width() - 2 - width) / max(columns - 1, 1)
        top = (self.height() - self.minimumHeight()) / 2 + 1
        placed: list[tuple[Node, QRectF, QRectF | None]] = []

        def place(node: Node, level: int, parent: QRectF | None) -> QRectF:
            nonlocal top
            box = QRectF(1 + level * step, top, width, self._node_height)
            placed.append((node, box, parent))
            if children := [place(child, level + 1, box) for child in node.children]:
                box.moveTop((children[0].top() + children[-1].top()) / 2)
            else:
                top += self._node_height + _ROW_GAP
            return box

        place(self.root, 0, None)
        return placed

    def paintEvent(self, event: QPaintEvent) -> None:
        boxes = self.boxes()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for node, box, parent in sorted(
                boxes, key=lambda placed: placed[0].edge is Edge.BROKEN
            ):
                if parent is not None:
                    self._paint_edge(painter, node.edge, parent, box)
            for node, box, _ in boxes:
                self._paint_node(painter, node, box)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        node = self._node_at(event.position())
        self.setCursor(Qt.CursorShape.PointingHandCursor if node else Qt.CursorShape.ArrowCursor)
        self.setToolTip(tooltip(f"{node.title}: {node.status.word}") if node else "")

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (
            node := self._node_at(event.position())
        ):
            self.host_chosen.emit(node.host)

    def _node_at(self, point: QPointF) -> Node | None:
        return next(
            (node for node, box, _ in self.boxes() if node.host and box.contains(point)), None
        )

    def _paint_edge(self, painter: QPainter, edge: Edge, parent: QRectF, box: QRectF) -> None:
        start, end = (
            QPointF(parent.right(), parent.center().y()),
            QPointF(box.left(), box.center().y()),
        )
        middle = (start.x() + end.x()) / 2
        path = QPainterPath(start)
        path.cubicTo(QPointF(middle, start.y()), QPointF(middle, end.y()), end)
        colour, style = _EDGES[edge]
        painter.strokePath(path, QPen(theme.colour(colour), 1.6, style))
        if edge is Edge.BROKEN:
            mark = QRectF(0, 0, _MARK, _MARK)
            mark.moveCenter(path.pointAtPercent(0.5))
            painter.setPen(QPen(theme.colour("bad"), 1.4))
            painter.setBrush(theme.colour("surface"))
            painter.drawEllipse(mark)
            icons.paint(painter, mark.adjusted(1, 1, -1, -1), "close", "bad")

    def _paint_node(self, painter: QPainter, node: Node, box: QRectF) -> None:
        status = node.status
        failing = status.colour == "bad"
        painter.setPen(QPen(theme.colour("bad_line" if failing else "line"), 1))
        painter.setBrush(theme.colour("bad_wash" if failing else "canvas"))
        painter.drawRoundedRect(box, 8, 8)
        icon = QRectF(box.left() + 10, box.center().y() - _ICON / 2, _ICON, _ICON)
        icons.paint(painter, icon, status.icon, status.colour)
        words = box.adjusted(_ICON + 19, 4, -6, -4)
        lines = [
            (node.title, theme.font(bold=True), "text"),
            (status.word, theme.font(0.92), status.colour),
        ]
        lines = [line for line in lines if line[0]]
        words.setHeight(words.height() / len(lines))
        for text, font, colour in lines:
            painter.setFont(font)
            painter.setPen(theme.colour(colour))
            shown = painter.fontMetrics().elidedText(
                text, Qt.TextElideMode.ElideMiddle, int(words.width())
            )
            painter.drawText(words, Qt.AlignmentFlag.AlignVCenter, shown)
            words.translate(0, words.height())
