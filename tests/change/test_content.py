"""A file is reviewed as the text that its author sees, on the lines that its file has."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from breakswhen.change.content import as_utf8, in_encoding_of, masked_lines
from breakswhen.review.scope import select
from breakswhen.secrets import Masker
from breakswhen.settings import Settings
from support.bugs import aws_key
from support.model import finding


def coverage(report):
    return {each["file"]: each["reason"] or each["status"] for each in report["coverage"]}


def notebook(*cells, plot="", **options):
    outputs = [{"data": {"image/png": plot, "text/plain": [*plot[:30]]}}]
    made = [{"cell_type": "code", "outputs": outputs, "source": cell} for cell in cells]
    return json.dumps({"cells": made, "nbformat": 4}, **{"indent": 1} | options)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_a_wide_file_is_diffed_masked_and_quoted(repo, model, encoding):
    # U+0A0A holds the byte of a line break twice.
    repo.commit({"a.sql": "\ufeff-- \u0a0a\r\nselect 1;\r\n".encode(encoding)})
    repo.edit(
        "a.sql", f"\ufeff-- \u0a0a\r\nselect 1;\r\nDROP TABLE café;\r\n-- {aws_key()}\r\n".encode(encoding)
    )
    model.finds(finding("a.sql", "DROP TABLE café;"))
    report = repo.run("--json").json
    assert sorted(each["line"] for each in report["findings"]) == [3, 4]
    sent = model.requests[0].text
    assert ("+DROP TABLE café;" in sent, "+select" in sent, aws_key() in sent) == (True, False, False)


def test_text_that_cannot_be_decoded_is_a_gap_and_no_picture(repo, model):
    repo.edit("requirements.txt", b"flask\n" + "requests==2.0\r\n".encode("utf-16-le"))
    report = repo.run("--json").json
    assert coverage(report) == {"requirements.txt": "UTF-16 text with no byte order mark"}
    assert report["status"] == "partial"


@pytest.mark.parametrize(("encoding", "word"), [("shift_jis", "表示"), ("gbk", "显示"), ("latin-1", "café")])
def test_python_is_read_as_it_declares(repo, model, encoding, word):
    repo.edit("a.py", f'# {word}\n# -*- coding: {encoding} -*-\n{word} = "{word[0]}"\n'.encode(encoding))
    assert repo.run("--json").json["findings"] == []
    assert f'{word} = "{word[0]}"' in model.requests[0].text


@pytest.mark.parametrize("declared", ["no-such", "hex", "utf-16", "cp037", "idna", "rot13"])
def test_a_declaration_that_cannot_be_right_hides_nothing(declared):
    assert masked_lines("a.py", f"# coding: {declared}\nrun(x)\n".encode(), Masker())[1] == "run(x)"


@pytest.mark.parametrize(
    ("start", "encoding"), [("\ufeff", "utf-16-be"), ("\ufeff", "utf-8"), ("# coding: gbk\r\n", "gbk")]
)
def test_an_edit_goes_back_in_the_files_own_encoding(start, encoding):
    saved = f"{start}a = '显'\r\n".encode(encoding)
    edited = as_utf8("a.py", saved).replace("显".encode(), "示".encode())
    assert in_encoding_of("a.py", saved, edited) == f"{start}a = '示'\r\n".encode(encoding)


def test_an_edit_that_the_encoding_cannot_hold_is_refused():
    with pytest.raises(UnicodeError):
        in_encoding_of("a.py", b"# coding: latin-1\n", "# coding: latin-1\n示".encode())


@pytest.mark.parametrize("shape", ["lines", "one string", "one line"])
def test_a_notebook_is_reviewed_as_its_cells(repo, model, shape):
    def saved(line, plot):
        source = ["import pandas\n", f"{line}\n", f'key = "{aws_key()}"']
        indent = None if shape == "one line" else 1
        return notebook(source if shape == "lines" else "".join(source), plot=plot, indent=indent)

    repo.commit({"a.ipynb": saved('mean = df["a"].mean()', "old" * 9)})
    repo.edit("a.ipynb", text := saved('mean = df["a"].sum()', "iVBORw0K" * 20_000))
    model.finds(finding("a.ipynb", 'mean = df["a"].sum()'))
    (found,) = repo.run("--json").json["findings"]
    assert ".sum()" in text.split("\n")[found["line"] - 1]
    sent = model.requests[0].text
    assert ('df["a"].sum()' in sent, "iVBOR" in sent, aws_key() in sent) == (True, False, False)


def test_a_notebook_that_was_only_run_again_costs_nothing(repo, model):
    repo.commit({"a.ipynb": notebook(["plot()"], plot="old")})
    repo.edit("a.ipynb", notebook(["plot()"], plot="a new plot"))
    assert coverage(repo.run("--json").json) == {"a.ipynb": "only its outputs or metadata changed"}
    assert not model.requests


def test_a_notebook_that_does_not_parse_is_reviewed_as_text(repo, model):
    repo.edit("a.ipynb", notebook(["run(x)"])[:-9])
    assert coverage(repo.run("--json").json) == {"a.ipynb": "reviewed"}
    assert '"run(x)"' in model.requests[0].text


cells = st.lists(
    st.lists(st.sampled_from(["a\n", 'b = "\\"\n', "\n", "c\nd\n", "é"]), max_size=4), max_size=4
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20)
@given(before=cells, after=cells)
def test_outside_its_hunks_a_notebooks_cells_are_unchanged(repo, before, after):
    base = repo.commit({"a.ipynb": notebook(*before, plot="x")})
    with repo.change(base, repo.commit({"a.ipynb": notebook(*after, plot="longer")})) as change:
        files = select(change, Settings()).files
    assert bool(files) == (before != after)
    for file in files:
        old, new = ({n for hunk in file.hunks for n in getattr(hunk, side)} for side in ("old", "new"))
        kept = [line for n, line in enumerate(file.old, 1) if line and n not in old]
        assert kept == [line for n, line in enumerate(file.new, 1) if line and n not in new]


keys = st.sampled_from(["cells", "worksheets", "source", "input", "cell_type"])
values = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner),
)


@given(cell=st.dictionaries(keys, values), indent=st.sampled_from([None, 0, 1]))
def test_any_json_in_a_notebook_keeps_the_files_length(cell, indent):
    text = json.dumps({"cells": [cell]}, indent=indent)
    assert len(masked_lines("a.ipynb", text.encode(), Masker())) == text.count("\n") + 1
