"""Any number of documents as one picture of bounded size."""

from collections.abc import Iterable

from markupsafe import Markup

from tfjoint.display.drawing import Drawing, Palette
from tfjoint.display.markup import Picture, remark, tag
from tfjoint.documents import Document, as_documents, place_of
from tfjoint.errors import InputError
from tfjoint.notes import Notes
from tfjoint.tables import shortened

WIDTH = 100
MAX_DOCUMENTS = 1_000
MAX_MARKUP = 10_000_000


def draw(documents: Document | Iterable[Document], *, width: int = WIDTH) -> Picture:
    """Documents with their entities highlighted and their relations as arrows.

    Args:
        width: roughly how many Latin characters a line holds.
    """
    alone = isinstance(documents, Document)
    gallery = Gallery(width, headings=not alone)
    for document in [documents] if isinstance(documents, Document) else as_documents(documents):
        gallery.add(document)
    return gallery.picture()


class Gallery:
    """Draws documents as they come. Once it is full it only counts them, in `notes`."""

    def __init__(self, width: int = WIDTH, headings: bool = True) -> None:
        if not isinstance(width, int) or not 10 <= width <= 1000:
            raise InputError(f"The width must be from 10 to 1,000 characters, not {width!r}.")
        self.width, self.headings = width, headings
        self.notes = Notes()
        self._palette = Palette()
        self._parts: list[Markup] = []
        self._count = self._size = 0

    def add(self, document: Document) -> None:
        name = name_of(document, self._count)
        self._count += 1
        if len(self._parts) >= MAX_DOCUMENTS or self._size >= MAX_MARKUP:
            self.notes.add(f"documents not shown: the page is full at {len(self._parts):,}", name)
            return
        drawing = Drawing(document, self.width, self._palette)
        part = drawing.markup()
        if self.headings:
            part = tag("div", name, class_="tfj-remark tfj-heading") + part
            if drawing.left_out:
                self.notes.add("documents shown in part", name)
        self._parts.append(part)
        self._size += len(part)

    def picture(self) -> Picture:
        remarks = self.notes.lines() if self._count else ["No documents"]
        return Picture.of("Entities and relations", [*map(remark, remarks), *self._parts])


def name_of(document: Document, index: int) -> str:
    """How a reader finds the document again: by its place in a file, and by its id."""
    place = place_of(document, index)
    return place if document.id is None else f"{place}, id {shortened(str(document.id), 80)}"
