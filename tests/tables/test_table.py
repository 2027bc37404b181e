"""A table as people save it reads like the clean one, or the message names the cause."""

import os
import re
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import verisamp as vs
from verisamp.tables import table

CLEAN = "a,b,c\n1.5,-2.25,1000\n0.125,3e-05,7\n-4.0,0.1,12\n"
VALUES = [[1.5, -2.25, 1000], [0.125, 3e-05, 7], [-4, 0.1, 12]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    file = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(content):
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        columns = vs.read_table(file).columns
        return [column.name for column in columns], np.transpose([column.numbers() for column in columns]).tolist()

    return read


def with_row_names(text, heading, separator=","):
    header, *rows = text.splitlines()
    return "\n".join([heading + header, *(f'"{k}"{separator}{row}' for k, row in enumerate(rows, 1))])


SAVED = {
    "semicolons and decimal commas": GERMAN,
    "semicolons and decimal points": CLEAN.replace(",", ";"),
    "quoted decimal commas": re.sub(r"[^;\n]+", r'"\g<0>"', GERMAN).replace(";", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "aligned with spaces": "  " + CLEAN.replace(",", "    ").replace("\n", " \n  "),
    "a byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "comments": "# made by me, today\n" + CLEAN.replace("\n0.1", '\n# a "remark\n0.1') + "# end\n",
    "titles": "My draws\nExported 2024-05-01, by Jane\n\n" + CLEAN,
    "a title that a spreadsheet padded": "My draws;;\n;;\n" + GERMAN + ";;\n",
    "a title in Windows' encoding": ("Größen\n" + CLEAN).encode("cp1252"),
    "Excel's separator line": "sep=;\n" + GERMAN,
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n"),
    "write.csv": with_row_names(CLEAN, '"",'),
    "write.csv2": with_row_names(GERMAN, '"";', ";"),
    "write.table": with_row_names(CLEAN.replace(",", " "), "", " "),
    "numpy.savetxt": "# " + CLEAN.replace(",", " "),
    "a separator after each line": CLEAN.replace("\n", ",\n"),
    "a separator after each row": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "a typeset minus": CLEAN.replace("-2", "\N{MINUS SIGN}2"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_reads_like_the_clean_one(read, form):
    assert read(SAVED[form]) == (["a", "b", "c"], VALUES)


@pytest.mark.parametrize("above", ["", "My draws\n", "0,1,2\n"])
def test_no_row_is_lost_or_gained_where_the_columns_have_no_names(read, above):
    assert read(above + CLEAN.partition("\n")[2])[1] == VALUES


def test_a_first_row_of_small_whole_numbers_is_data(read):
    assert read("0,1\n1,1\n0,0\n")[1] == [[0, 1], [1, 1], [0, 0]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows of data"),
        ("# note\n\na,b\n1.5,2\n\n2.5,\n", "line 6, column b: the value is missing"),
        ("a,b\n1.5,2\n#N/A,3\n2.5,4\n", "line 3, column a: the value is missing"),
        ("a,b\n1.5,2\n2.5,inf\n", "line 3, column b: 'inf' is not a finite number"),
        ("1.5,abc\n2.5,3\n3.5,4\n", "line 1, column 2: 'abc' is not a finite number"),
        ("a;b\n1,234;1\n2,345;2\n", "line 2, column a: '1,234' is ambiguous"),
        ("a;b\n0,5;1.234\n2,5;2\n", "line 2, column b: '1.234' is ambiguous"),
        ("# note\na,b\n1.5,2\n1,5,2\n2.5,3\n3.5,4\n", "line 4: more than the 2 fields"),
        ("# note\na,b\n1.5,2\n1,5,2,5\n2.5,3\n3.5,4\n", "line 4: more than the 2 fields"),
        ("a,b\n1,5,2,5\n1.5,2\n2.5,3\n3.5,4\n", "line 2: more than the 2 fields"),
        ("a\n0,5\n0,25\n1,5\n", "does not hold row names"),
        ("a,b\n0.5,1.5,2.5\n1.5,2.5,3.5\n", "does not hold row names"),
        ('a,b\n1.5,"2\n2.5,3\n3.5,4\n', "quote that is not closed"),
        (CLEAN.encode("utf-16"), "not text in UTF-8"),
        ("1," * 50_000, "limit is 20,000 columns"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_refusal_names_the_cause(read, content, message):
    with pytest.raises(vs.InputError, match=message):
        read(content)


def test_what_is_not_a_file_of_a_fair_size_is_refused_unread(tmp_path):
    (large := tmp_path / "large.csv").touch()
    os.truncate(large, table.MAX_BYTES + 1)
    for path, message in [(large, "limit is 2 GiB"), (tmp_path, "not a file"), (tmp_path / "none.csv", "cannot read")]:
        with pytest.raises(vs.InputError, match=message):
            vs.read_table(path)


@given(
    rows=st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2), min_size=1, max_size=6),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", "|."]),
    title=st.sampled_from(["", "Run 3\n", "# a comment\n\n"]),
    ending=st.sampled_from(["\n", "\r\n"]),
)
def test_every_bit_of_a_number_survives(read, rows, marks, title, ending):
    lines = [marks[0].join(f"{value:.16e}".replace(".", marks[1]) for value in row) for row in rows * 4]
    assert read(title + ending.join([marks[0].join("xy"), *lines])) == (["x", "y"], [list(row) for row in rows * 4])


@given(st.lists(st.sampled_from([*'01,;.\t "#x-e\n\n\r\0\x0c', "1.5", "NA", "TRUE", "9" * 30]), max_size=30))
def test_any_text_gives_finite_numbers_or_a_message(read, pieces):
    try:
        _, values = read("".join(pieces))
    except vs.InputError as error:
        values = [str(error).index("table.csv")]
    assert np.isfinite(values).all()


@pytest.mark.slow
def test_a_million_rows_take_memory_in_proportion(tmp_path):
    x = np.random.default_rng(0).normal(size=(10**6, 3))
    np.savetxt(file := tmp_path / "long.csv", x, "%.17g", ";")
    tracemalloc.start()
    columns = vs.read_table(file).columns
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(columns[2].numbers(), x[:, 2])
    assert peak < 4 * file.stat().st_size
