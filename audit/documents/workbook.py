"""`tables.xlsx`: tables to paste, in which numbers are numbers and text is never a formula."""

from __future__ import annotations

import io
import math
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import pandas as pd
from lxml.etree import SerialisationError
from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from audit.documents.context import DocumentContext
from audit.documents.summary.scope import describe_model
from audit.documents.text import open_comparisons
from audit.documents.text.disparities import Disparity
from audit.documents.text.headlines import state_conclusion
from audit.documents.text.reading import describe_threshold
from audit.documents.text.tables import BATTERY_HEADINGS, Battery, find_t_test
from audit.errors import AuditError
from audit.inputs.measures import MEASURES
from audit.record.comparison import Comparison, as_table
from audit.record.schema import Record
from audit.text import plural, reveal_controls

MOST_ROWS = 3000
"""The limit for one sheet. The CSV files and the record have the rest."""
WIDEST = 60
TALLEST = 409
"""In points, which is all that Excel allows."""
_BOLD = Font(name="Calibri", size=11, bold=True)
_WRAPPED = Alignment(wrap_text=True, vertical="top")
_COLOURS = {"red": "F8D0CC", "yellow": "FCEFB4", "green": "DCEFDC", "head": "E9EDF1"}
_FILLS = {name: PatternFill("solid", fgColor=colour) for name, colour in _COLOURS.items()}


@dataclass(frozen=True)
class StyledValue:
    """A cell with a number format, one of the battery's colours, or bold type."""

    value: object
    number_format: str = "General"
    fill: str | None = None
    bold: bool = False


@dataclass(frozen=True)
class ExcelTable:
    headers: Sequence[str]
    rows: Sequence[Sequence[object]]
    title: str = ""
    note: str = ""


def write_workbook(sheets: Mapping[str, Sequence[ExcelTable]], created: datetime) -> bytes:
    """Write each sheet's tables one below the other. A sheet without a row is left out."""
    book = Workbook()
    book.remove(book.worksheets[0])
    book.properties.creator = "Evenface"
    book.properties.created = created.replace(tzinfo=None)
    for name, tables in sheets.items():
        if filled := [table for table in tables if table.rows]:
            _fill(book.create_sheet(name), filled)
    content = io.BytesIO()
    try:
        book.save(content)
    except (OSError, SerialisationError) as error:  # Each sheet goes through a temporary file.
        raise AuditError(
            f"Cannot write the workbook's sheets to {tempfile.gettempdir()} ({error}). Make room "
            "there, or set TMPDIR to another folder. No earlier file is lost."
        ) from error
    return content.getvalue()


def _fill(sheet: Worksheet, tables: Sequence[ExcelTable]) -> None:
    widths: dict[int, int] = {}
    room = MOST_ROWS
    for table in tables:
        rows = table.rows[:room]
        room -= len(rows)
        if not rows:
            break
        for line in filter(None, [table.title and StyledValue(table.title, bold=True), table.note]):
            sheet.append([_make_cell(sheet, line)])
        headers = [StyledValue(header, fill="head", bold=True) for header in table.headers]
        for row in [headers, *rows]:
            cells = [_make_cell(sheet, value) for value in row]
            lengths = [len(cell.value) if isinstance(cell.value, str) else 0 for cell in cells]
            for column, length in enumerate(lengths, 1):
                widths[column] = max(widths.get(column, 8), length)
            sheet.append(cells)
            _wrap(sheet, cells, max(lengths))
        sheet.append([])
    if left_out := sum(len(table.rows) for table in tables) - (MOST_ROWS - room):
        more = plural(left_out, "more row")
        sheet.append([f"Left out: {more}. See results.csv, rates.csv and record.json."])
    for column, width in widths.items():
        sheet.column_dimensions[get_column_letter(column)].width = min(width, WIDEST) + 2
    if len(tables) == 1 and not tables[0].title:
        sheet.freeze_panes = "A2"
    sheet.page_setup.orientation = "landscape"
    sheet.page_setup.fitToHeight = 0
    assert sheet.sheet_properties.pageSetUpPr is not None
    sheet.sheet_properties.pageSetUpPr.fitToPage = True


def _wrap(sheet: Worksheet, row: Sequence[Cell], longest: int) -> None:
    """Wrap a row's long texts. LibreOffice does not fit a row's height to them by itself."""
    if longest > WIDEST:
        for cell in row:
            cell.alignment = _WRAPPED
        lines = math.ceil(1.25 * longest / WIDEST)
        sheet.row_dimensions[row[0].row].height = min(15 * lines, TALLEST)


def _make_cell(sheet: Worksheet, given: object) -> Cell:
    value = given.value if isinstance(given, StyledValue) else given
    cell = Cell(sheet, row=1, column=1)  # Appending it gives it its place.
    if isinstance(value, float) and not math.isfinite(value):
        value = None if math.isnan(value) else "unbounded"
    if isinstance(value, str):
        cell.value = reveal_controls(str(value)) or None
        if value.startswith(("=", "+", "-", "@", "#")):
            cell.data_type = "s"  # Or it would be stored as a formula, or as an error.
            cell.quotePrefix = True  # It then stays text when it is edited.
    elif isinstance(value, bool | int | float):
        cell.value = value
    if isinstance(given, StyledValue):
        cell.number_format = given.number_format
        if given.fill:
            cell.fill = _FILLS[given.fill]
        if given.bold:
            cell.font = _BOLD
    elif isinstance(value, float):
        cell.number_format = "0.000"
    return cell


def render_workbook(context: DocumentContext) -> bytes:
    record = context.record
    rates = record.rates()
    goals = open_comparisons.tabulate_goals(record)
    sheets = {
        "About": [_tabulate_about(context)],
        "Findings": [_tabulate_findings(context.numbered, [*context.possible, *context.likely])],
        "IQT tables": list(_tabulate_batteries(record)),
        "Misses by attack": [_tabulate_attacks(record)],
        "Operating points": [_tabulate_frame(record.operating_points())],
        "Rates": [_tabulate_frame(rates[~rates["attribute"].isin(record.overview.intersections)])],
        "Ranking": [_tabulate_frame(record.ranking.results())] if record.ranking else [],
        "Stress": [_tabulate_frame(record.stress())] if record.provenance.conditions else [],
        "Comparisons": [_tabulate_comparisons(record)],
        "Recruitment": [ExcelTable(goals.headers, goals.rows)],
        "People": [_tabulate_people(record)],
        "Specialist indices": list(_tabulate_indices(record)),
    }
    say = record.nouns.adapt
    sheets = {
        say(name): [replace(table, headers=_adapt_titles(table.headers, say)) for table in tables]
        for name, tables in sheets.items()
    }
    return write_workbook(sheets, record.created)


def _adapt_titles(headers: Sequence[str], say: Callable[[str], str]) -> list[str]:
    """Put headings into the audit's nouns. The columns of a CSV file keep their names."""
    return [header if header.islower() else say(header) for header in headers]


def _tabulate_about(context: DocumentContext) -> ExcelTable:
    record = context.record
    rows = [
        ("Notice", context.statements.banner),
        ("Title", record.provenance.title),
        ("About", record.provenance.about),
        ("Standing", context.standing),
        ("Audit ID", record.audit_id),
        ("Date", f"{record.created:%Y-%m-%d}"),
        *(
            (
                each.name,
                f"{state_conclusion(context.findings[each.name])} "
                f"{describe_model(context, each)}. It "
                f"flags {describe_threshold(record, each)}.",
            )
            for each in record.detectors
        ),
        ("Figures", "Rates are fractions. An empty cell is undefined, and is never 0."),
        (
            "Left out",
            "Comparisons that were not fixed in advance, and those of subgroups that make no "
            "finding, are in results.csv. The rates of intersections are in rates.csv.",
        ),
    ]
    return ExcelTable(["What", "Content"], [row for row in rows if row[1]])


def _tabulate_findings(found: Iterable[Disparity], likely: Iterable[Disparity]) -> ExcelTable:
    rows = [
        [
            f"Finding {gap.number}" if gap.number else _name_standing(gap.row),
            gap.detector.name,
            gap.title,
            gap.row.role,
            gap.counts_sentence,
            gap.row.measure,
            *(gap.row.estimate, gap.row.low, gap.row.high),
        ]
        for gap in (*found, *likely)
    ]
    headers = ["Standing", "Detector", "Harm", "By", "What was seen", "Measure"]
    return ExcelTable([*headers, "Group against reference", "Low", "High"], rows)


def _name_standing(row: Comparison) -> str:
    return "Possible, for want of person ids" if row.lacks_ids else "Likely, and not established"


def _tabulate_comparisons(record: Record) -> ExcelTable:
    table = as_table(record.decisive, record.nouns)
    reasons = table["reason"].map(record.nouns.adapt, na_action="ignore")
    return _tabulate_frame(table.assign(reason=reasons))


def _tabulate_batteries(record: Record) -> Iterator[ExcelTable]:
    categories = [each.name for each in record.overview.attributes if each.kind == "category"]
    splits = sorted(record.overview.splits, key=lambda name: name != record.overview.primary_split)
    for split in splits:
        for detector in record.detectors:
            battery = Battery.of(detector.comparisons, split, categories)
            headers = ["Attribute", "Group", "Against", "By", "People"]
            for name in battery.measures:
                headers += [BATTERY_HEADINGS[name], "t-test p"][: 1 + MEASURES[name].is_mean]
            yield ExcelTable(
                [*headers, "Findings"],
                [_make_battery_line(line, battery.measures) for line in battery.lines],
                title=f"{detector.name}, on {split} {record.nouns.items}",
                note=record.nouns.adapt(
                    "Each ratio is the group’s rate over the reference’s, and adverse impact is "
                    "the ratio of their shares flagged. The colours follow the four-fifths "
                    "convention, however few people a figure rests on, and are no findings."
                ),
            )


def _make_battery_line(line: dict[str, Comparison], measures: list[str]) -> list[object]:
    first = next(iter(line.values()))
    people = max(row.people for row in line.values())
    cells: list[object] = [first.attribute, first.group, first.reference, first.role, people]
    for name in measures:
        row = line.get(name)
        if not MEASURES[name].is_mean:
            cells.append(row and StyledValue(row.estimate, "0.00", row.flag))
        elif row and row.percent_gap is not None:
            cells += [StyledValue(row.percent_gap / 100, "0.0%", row.flag), find_t_test(row)]
        else:
            cells += [None, None]
    failed = [
        f"{BATTERY_HEADINGS[name]}, worse for {row.worse_off}"
        for name, row in line.items()
        if row.primary and row.verdict == "fail"
    ]
    return [*cells, "; ".join(failed)]


def _tabulate_people(record: Record) -> ExcelTable:
    rows = [
        [attribute.name, it.split, it.role, it.group, it.people, it.real, it.fake]
        for attribute in record.overview.attributes
        for it in attribute.counts
    ]
    return ExcelTable(["Attribute", "Split", "By", "Group", "People", "Real", "Fake"], rows)


def _tabulate_indices(record: Record) -> Iterator[ExcelTable]:
    policy = record.policy
    peers = [
        ({"detector": detector.name, "attribute": it.attribute, "role": it.role}, it)
        for detector in record.detectors
        for it in detector.explanations.peer_measures
    ]
    single = [(whose, it) for whose, it in peers if it.attribute in policy.attributes]
    yield _tabulate_rows(
        (whose | it.benchmark_gaps for whose, it in peers),
        "Gaps as in AI-Face-FairnessBench",
        f"All indices here describe these {record.nouns.items} only, and have no intervals.",
    )
    yield _tabulate_rows(
        (whose | vars(index) for whose, it in peers for index in it.inequality),
        f"LiFT’s inequality indices (entropy alpha = {policy.entropy_alpha:g}, Atkinson "
        f"epsilon = {policy.atkinson_epsilon:g})",
    )
    distances = [
        ({"of": "who is flagged, from who was scored", **whose}, it.flagged_against_scored)
        for whose, it in single
    ]
    for each in record.overview.attributes:
        of = f"the set’s {record.nouns.people}, from a {each.population} population"
        distances.append(({"of": of, "attribute": each.name}, each.distance))
    known = [(whose, it) for whose, it in distances if it]
    yield _tabulate_rows(
        (whose | it.model_dump(exclude={"skews"}) for whose, it in known), "Distances"
    )
    skews = (
        whose | {"group": group, "skew": skew}
        for whose, it in known
        for group, skew in it.skews.items()
    )
    yield _tabulate_rows(skews, "Skews")
    yield _tabulate_rows(
        (whose | vars(pair) for whose, it in single for pair in it.pair_gaps),
        "Demographic parity and equalized odds, for each pair of groups",
    )


def _tabulate_attacks(record: Record) -> ExcelTable:
    rows = [
        [each.name, it.attack, it.videos, it.people, it.missed.value, it.missed.low, it.missed.high]
        for each in record.detectors
        for it in each.explanations.attacks
    ]
    headers = ["Detector", "Kind of attack", "Fakes", "People", "Missed", "Low", "High"]
    return ExcelTable(headers, rows)


def _tabulate_rows(rows: Iterable[Mapping[str, object]], title: str, note: str = "") -> ExcelTable:
    return _tabulate_frame(pd.DataFrame(list(rows)), title, note)


def _tabulate_frame(frame: pd.DataFrame, title: str = "", note: str = "") -> ExcelTable:
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return ExcelTable(list(map(str, frame.columns)), rows, title, note)
