"""Gives a Markdown document the window's look. Qt's own is cramped, and has no anchors."""

import re
from collections.abc import Iterator

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QGuiApplication,
    QImage,
    QTextBlock,
    QTextBlockFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextImageFormat,
    QTextLength,
    QTextTable,
)

from bootmedic.gui import theme
from bootmedic.gui.help.library import folder

_HEADING_SCALES = {1: 1.7, 2: 1.25}
_LINE_PERCENT = 122
_WIDEST_PICTURE = 720
_Property = QTextFormat.Property


def anchor(heading: str) -> str:
    """Name a heading's anchor as GitHub does, so that the same links work in both places."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def _blocks(document: QTextDocument) -> Iterator[QTextBlock]:
    block = document.begin()
    while block.isValid():
        yield block
        block = block.next()


def typeset(document: QTextDocument, markdown: str) -> None:
    """Fill the document from Markdown, in the theme's fonts and colours."""
    document.setUndoRedoEnabled(False)
    features = QTextDocument.MarkdownFeature
    document.setMarkdown(markdown, features.MarkdownDialectGitHub | features.MarkdownNoHTML)
    document.setDocumentMargin(24)
    document.setIndentWidth(24)
    cursor = QTextCursor(document)
    cursor.beginEditBlock()
    while not (pipe := document.find("\\|", cursor)).isNull():  # Qt keeps the backslash
        pipe.insertText("|")
        cursor.setPosition(pipe.position())
    for block in _blocks(document):
        _set_spacing(block)
        _set_fonts(block)
    for frame in document.rootFrame().childFrames():
        if isinstance(frame, QTextTable):
            _style_table(frame)
    cursor.endEditBlock()


def _is_code(block: QTextBlock) -> bool:
    return block.isValid() and block.blockFormat().hasProperty(_Property.BlockCodeLanguage)


def _set_spacing(block: QTextBlock) -> None:
    cursor, form = QTextCursor(block), block.blockFormat()
    above, below = 0, 0 if cursor.currentTable() else 4 if block.textList() else 10
    if form.headingLevel():
        above, below = 16 * (form.headingLevel() > 1), 8
    elif _is_code(block):
        below = 0 if _is_code(block.next()) else 12
        form.setBackground(theme.colour("inset"))
        form.setNonBreakableLines(False)
    if "\ufffc" not in block.text() and not _is_code(block):
        form.setLineHeight(_LINE_PERCENT, QTextBlockFormat.LineHeightTypes.ProportionalHeight.value)
    form.setTopMargin(above)
    form.setBottomMargin(below)
    cursor.setBlockFormat(form)


def _set_fonts(block: QTextBlock) -> None:
    level = block.blockFormat().headingLevel()
    for run in block.textFormats():
        form = run.format
        if form.isImageFormat():
            form = _scaled(block.document(), form.toImageFormat())
        elif level:
            form.clearProperty(_Property.FontSizeAdjustment)
            form.setFont(theme.font(_HEADING_SCALES.get(level, 1.05), bold=True))
            form.setAnchor(True)
            form.setAnchorNames([anchor(block.text())])
        elif form.fontFixedPitch() or _is_code(block):
            code = theme.font(0.92, mono=True)
            form.setFontFamilies([code.family()])
            form.setFontPointSize(code.pointSizeF())
        if form.anchorHref():
            form.setForeground(theme.colour("accent"))
        cursor = QTextCursor(block)
        cursor.setPosition(block.position() + run.start)
        cursor.setPosition(cursor.position() + run.length, QTextCursor.MoveMode.KeepAnchor)
        cursor.setCharFormat(form)


def _scaled(document: QTextDocument, picture: QTextImageFormat) -> QTextImageFormat:
    """Scale a picture smoothly, since the document itself would only drop pixels."""
    image = QImage(str(folder() / picture.name()))
    if not image.isNull():
        width = min(image.width(), _WIDEST_PICTURE)
        pixels = round(width * QGuiApplication.primaryScreen().devicePixelRatio())
        smooth = image.scaledToWidth(pixels, Qt.TransformationMode.SmoothTransformation)
        picture.setName(f"scaled:{picture.name()}")
        picture.setWidth(width)
        document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(picture.name()), smooth)
    return picture


def _style_table(table: QTextTable) -> None:
    form = table.format()
    form.setBorder(1)
    form.setBorderCollapse(True)
    form.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
    form.setBorderBrush(theme.colour("line"))
    form.setCellPadding(6)
    form.setTopMargin(8)
    form.setBottomMargin(12)
    form.setWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
    table.setFormat(form)
    for column in range(table.columns()):
        cell = table.cellAt(0, column)
        shaded = cell.format()
        shaded.setBackground(theme.colour("inset"))
        cell.setFormat(shaded)
