"""HTML in which every string is escaped unless it was made here."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import resources

from markupsafe import Markup, escape

from tfjoint.files import PathLike, replacing

# Control characters and halves of surrogate pairs, which HTML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_PAGE = """<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
</head>
<body style="max-width: 78rem; margin: 1.5rem auto; padding: 0 1rem">
{html}
</body>
</html>
"""


def tag(name: str, *children: object, **attributes: object) -> Markup:
    """An element. Write `class_` for `class`; an empty attribute is left out."""
    written = "".join(
        f' {key.rstrip("_")}="{escape(value)}"' for key, value in attributes.items() if value
    )
    return Markup(f"<{name}{written}>{''.join(map(escape, children))}</{name}>")


def remark(text: str) -> Markup:
    return tag("p", text, class_="tfj-remark")


@dataclass(frozen=True, repr=False)
class Picture:
    """Shows itself in a notebook, or is saved as one page that needs no other file.

    Attributes:
        html: a fragment with its styles, to put in a page of your own.
    """

    title: str
    html: str

    @classmethod
    def of(cls, title: str, parts: Iterable[Markup]) -> "Picture":
        # Without the last two classes, a notebook would typeset text between dollar signs.
        body = tag("div", *parts, class_="tfj tex2jax_ignore mathjax_ignore")
        return cls(title, _UNPRINTABLE.sub("\ufffd", f"<style>{_styles()}</style>{body}"))

    def save(self, path: PathLike) -> None:
        page = _PAGE.format(title=escape(self.title), html=self.html)
        with replacing(path) as staged:
            staged.write_text(page, encoding="utf-8")

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return f"<{self.title}: show it in a notebook, or call .save('page.html')>"


@functools.cache
def _styles() -> str:
    sheet = (resources.files("tfjoint.display") / "style.css").read_text(encoding="utf-8")
    return " ".join(re.sub(r"/\*.*?\*/", "", sheet, flags=re.DOTALL).split())
