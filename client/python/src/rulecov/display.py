"""Results as a DataFrame, and as a table in a notebook."""

from __future__ import annotations

import html
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from itertools import islice
from typing import Any, ClassVar, TypeVar

T = TypeVar("T")

_SHOWN_ROWS = 30
_SHOWN_CHARACTERS = 300


class Tabular:
    """Has a row for each rule. What is not known, such as a count that is not exact, is None."""

    _COLUMNS: ClassVar[dict[str, str]]
    """The pandas type of each."""

    def _rows(self) -> tuple[int, Iterable[Sequence[object]]]:
        """How many there are, and the rows."""
        raise NotImplementedError

    def to_dataframe(self) -> Any:
        """A pandas DataFrame with the text of each rule."""
        frame = import_module("pandas").DataFrame
        return frame(list(self._rows()[1]), columns=list(self._COLUMNS), dtype=object).astype(
            self._COLUMNS
        )

    def _repr_html_(self) -> str:
        count, rows = self._rows()
        body = "".join(_html_row("td", row) for row in islice(rows, _SHOWN_ROWS))
        rest = f"<p>The first {_SHOWN_ROWS} of {count} rules</p>" if count > _SHOWN_ROWS else ""
        head = _html_row("th", self._COLUMNS)
        return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>{rest}"


def _html_row(tag: str, cells: Iterable[object]) -> str:
    return f"<tr>{''.join(f'<{tag}>{_html_text(cell)}</{tag}>' for cell in cells)}</tr>"


def _html_text(cell: object) -> str:
    text = "" if cell is None else f"{cell:.4g}" if isinstance(cell, float) else str(cell)
    return html.escape(text[:_SHOWN_CHARACTERS]) + "…" * (len(text) > _SHOWN_CHARACTERS)


class RuleList(list[T], Tabular):
    """A list whose entries keep the text of their rules, also when it is sorted in place."""

    def __init__(self, entries: Iterable[T], texts: Iterable[str] = ()) -> None:
        super().__init__(entries)
        self._texts = self.copy(), list(texts)

    def _rows(self) -> tuple[int, Iterator[list[object]]]:
        texts = {id(entry): text for entry, text in zip(*self._texts, strict=False)}
        return len(self), (
            [
                texts.get(id(entry)) if name == "rule" else getattr(entry, name)
                for name in self._COLUMNS
            ]
            for entry in self
        )
