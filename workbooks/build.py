"""Write the workbooks and their data: python -m workbooks.build"""

from pathlib import Path

from workbooks.builder import data
from workbooks.builder.books import agreement, intervals, lineup, naive_bayes, survival, z_scores
from workbooks.builder.twb.workbook import workbook_text

FOLDER = Path(__file__).parent
BOOKS = (z_scores, intervals, survival, naive_bayes, agreement, lineup)


def files() -> dict[str, str]:
    """The text of each file, by its name."""
    workbooks = [book.workbook() for book in BOOKS]
    tables = [source.csv for book in workbooks for source in book.sources if source.csv]
    return {f"{book.name}.twb": workbook_text(book) for book in workbooks} | {
        table.filename: table.text() for table in (*tables, data.lineup())
    }


if __name__ == "__main__":
    for name, text in files().items():
        (FOLDER / name).write_text(text, encoding="utf-8", newline="\n")
