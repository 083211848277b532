"""A report as a folder: every table as CSV, all of them as one Markdown page, and the charts if they can be drawn."""

from collections.abc import Callable, Sequence
from pathlib import Path

from poseviewer.formats.folders import new_folder
from poseviewer.support.files import StrPath
from poseviewer.workflows.evaluation.report import Table, plain_markdown


def to_markdown(tables: Sequence[Table], warnings: Sequence[str] = ()) -> str:
    """The warnings come first, so that the figures are never passed on without them."""
    return "\n".join(
        [*(f"> {plain_markdown(text)}\n" for text in warnings), *(table.to_markdown() for table in tables)]
    )


def save_report(
    folder: StrPath,
    tables: Sequence[Table],
    warnings: Sequence[str] = (),
    add_charts: Callable[[Path], object] | None = None,
) -> None:
    """The folder must be new or empty, and is written whole or not at all."""
    with new_folder(folder) as draft:
        (draft / "tables.md").write_text(to_markdown(tables, warnings), "utf-8")
        for table in tables:
            # The byte order mark lets spreadsheets read the Greek letters.
            (draft / f"{table.name}.csv").write_text(table.to_csv(), "utf-8-sig")
        if add_charts:
            add_charts(draft)
