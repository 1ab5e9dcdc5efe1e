import io
from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from source_files import lines

from lungsig.errors import InputError
from lungsig.intake.readers.delimited import read_delimited
from lungsig.intake.readers.files import MOST_ROWS, File, read_file
from lungsig.intake.readers.tables import read_table

CLEAN = "id,days,age,site\n007,1523,67.5,Köln\n012,365,,Bonn\n"
ROWS = [["007", "1523", "67.5", "Köln"], ["012", "365", None, "Bonn"]]


def rows(content):
    table = read_table(File("x", content.encode() if isinstance(content, str) else content))
    return [list(table.columns), *table.to_numpy(object, na_value=None).tolist()]


def saved(method):
    buffer = io.BytesIO()
    table = pd.read_csv(io.StringIO(CLEAN), dtype={"id": str}, index_col="id")
    getattr(table, method)(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ",").replace("1523", "1.523"),
        CLEAN.replace("1523", '"1,523"'),
        CLEAN.replace("007", '"=""007"""'),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("Köln\n", "Köln\n\n,,,\n  \n"),
        "Lung study, 2019\n\n" + CLEAN,
        "Lung study,,,\nExported,today,,\n" + CLEAN + "Total,1888,67.5,\n",
        CLEAN + "Total,1888,67.5,\n,,,\n* at the last visit,,,\nSource: the registry,,,\n,,,\n",
        "#Lung study, 2019, all, sites\n" + CLEAN,
        "sep=,\n# a comment, with commas, and, more\n" + CLEAN,
        *(CLEAN.replace(",,", f",{missing},") for missing in ["NA", "--", "'--", "[Not Available]", "#N/A"]),
        pytest.param(saved("to_excel"), id="excel"),
        pytest.param(saved("to_parquet"), id="parquet"),
    ],
)
def test_as_people_save_it(content):
    assert rows(content) == [["id", "days", "age", "site"], *ROWS]


@pytest.mark.parametrize("text", ["\u226565", "\u00b5g", "\u5317\u4eac", "\u00c3"])
def test_utf8_is_never_taken_for_another_encoding(text):
    assert rows(f"id,group\na,{text}\nb,x\n")[1] == ["a", text]


def test_hash_may_start_the_header_or_an_id():
    assert rows("#id,age\na,61\n") == [["#id", "age"], ["a", "61"]]
    assert rows("#Id,Age\n#1,1\nid,age\n#1,61\n#2,70\n") == [["id", "age"], ["#1", "61"], ["#2", "70"]]


def test_only_closing_rows_are_taken_for_totals():
    assert rows("id,age\nSum,61\nb,70\n")[1:] == [["Sum", "61"], ["b", "70"]]


@pytest.mark.parametrize("delimiter", ["\t", " "])
def test_row_names_without_a_heading(delimiter):
    content = '"a"|"b"\n"p1"|1|2\n"p2"|3|4\n'.replace("|", delimiter)
    assert rows(content) == [["", "a", "b"], ["p1", "1", "2"], ["p2", "3", "4"]]


@pytest.mark.parametrize("content", ["id;days\na;1.523\n", "id\tdays\na\t1,523\n"])
def test_doubtful_thousands_are_not_made_a_number(content):
    assert rows(content)[1][1].endswith("523 (?)")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("id,age\n", "no rows"),
        (CLEAN[:-7], "line 3 .* has 2 cells"),
        ('id,note\na,"open\nb,x\nc,y\n', "never closed"),
        ("<!DOCTYPE html>\n<p>a,b</p>", "web page"),
        (b"\x00\x01\x02\xff" * 9, "not a table"),
        pytest.param(saved("to_excel")[:-50], "cut short", id="excel"),
        pytest.param(saved("to_parquet")[:-50], "cut short", id="parquet"),
        pytest.param("id,age\n" + "a,1\n" * (MOST_ROWS + 1), "The limit is", id="long"),
        pytest.param(("a," * (MOST_ROWS + 1) + "a\n") * 2, "The limit is", id="wide"),
    ],
)
def test_refusals(content, message):
    with pytest.raises(InputError, match=message):
        rows(content)


@given(st.text('ab1.,;\t"#\n\r ', max_size=30))
def test_any_text_gives_a_table_or_a_clear_error(content):
    with suppress(InputError):
        header, *body = rows(content)
        assert all(len(row) == len(header) for row in body)


@pytest.mark.parametrize(("place", "text"), [("A1048576", " "), ("XFD1048576", "x"), ("XFD900", " "), ("A400", "x")])
def test_a_stray_cell_far_from_a_sheets_table_is_no_part_of_it(place, text):
    book, buffer = openpyxl.load_workbook(io.BytesIO(saved("to_excel"))), io.BytesIO()
    book.active[place] = text
    book.save(buffer)
    assert rows(buffer.getvalue()) == rows(CLEAN)


def test_a_sheet_can_be_named(tmp_path):
    with pd.ExcelWriter(tmp_path / "x.xlsx") as book:
        for name in ("first", "second"):
            pd.DataFrame({"id": [name]}).to_excel(book, sheet_name=name)
    assert read_table(read_file(tmp_path / "x.xlsx::second"))["id"].tolist() == ["second"]
    with pytest.raises(InputError, match="single table"):
        read_table(File("x", CLEAN.encode(), "second"))


@pytest.mark.parametrize("kind", ["repeated", "chained", "numbers"])
def test_parquet_that_holds_far_more_than_its_size_is_refused(kind):
    options, buffer = {"compression": "zstd", "store_schema": False}, io.BytesIO()
    columns = {"note": pa.DictionaryArray.from_arrays(np.zeros(2_000, int), ["x" * 100_000])}
    if kind == "chained":
        options |= {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
        columns = {"note": columns["note"].cast(pa.string())}
    elif kind == "numbers":
        columns = dict.fromkeys(map(str, range(100)), pa.array(np.zeros(MOST_ROWS)))
    pyarrow.parquet.write_table(pa.table(columns), buffer, **options)
    with pytest.raises(InputError, match="unpacks past the limit"):
        rows(buffer.getvalue())


def test_tcga_biotab_has_three_header_rows():
    table = lines(
        ["bcr_patient_barcode", "death_days_to", "histologic_diagnosis", "histologic_diagnosis"],
        ["bcr_patient_barcode", "days_to_death", "diagnosis", "histological_type"],
        ["CDE_ID:2003301", "CDE_ID:", "CDE_ID:", "CDE_ID:"],
        ["TCGA-Z0-0001", "[Not Applicable]", "a", "b"],
    )
    header = ["bcr_patient_barcode", "days_to_death", "diagnosis", "histological_type"]
    assert rows(table) == [header, ["TCGA-Z0-0001", None, "a", "b"]]


@pytest.mark.parametrize("is_label", [None, lambda position, _: position == 0])
@pytest.mark.parametrize("strays", [[500], [2_299], [500, 501], [500, 2_000]])
@pytest.mark.parametrize("end", ["", "\n"])
def test_stray_quotes_in_a_file_of_several_blocks_lose_no_rows_unnoticed(is_label, strays, end):
    lines = [",".join(["gene", *(f"P{patient}" for patient in range(110))])]
    lines += [",".join([f"G{gene}", *["10.1234"] * 110]) for gene in range(2_300)]
    for number in strays:
        lines[number] = lines[number].replace(",", ',"', 1)
    with pytest.raises(InputError, match=f"line {strays[0] + 1:,} "):
        read_delimited(File("genes.csv", ("\n".join(lines) + end).encode()), is_label)


def test_quotes_that_are_closed_or_stand_inside_a_cell_are_text():
    text = 'id,note\na,"two\nlines, ""quoted"""\nb,a 2" mass\nc,"so" called\nd,"ends,"\n'
    notes = read_delimited(File("notes.csv", text.encode())).cells.column(1).to_pylist()
    assert notes == ['two\nlines, "quoted"', 'a 2" mass', "so called", "ends,"]
