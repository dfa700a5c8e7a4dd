"""The tables of docs/ops.md, against the header and the lists of public names that each binding's tests check."""

import re
from pathlib import Path

import pytest

import header

ROOT = Path(__file__).resolve().parents[2]
EXPORTS = header.read(ROOT / "capi/include/kernlet.h").functions

# These stand among the ops in the header, but only describe or look up.
NOT_OPS = {
    "kl_expression_dtype",
    "kl_index_get_info",
    "kl_kernel_find",
    "kl_program_read",
    "kl_program_variable",
    "kl_reduce_dtype",
}


def listed(path, pattern):
    matches = re.finditer(pattern, (ROOT / "bindings" / path).read_text(), re.MULTILINE)
    return {".".join(filter(None, match.groups())) for match in matches}


PUBLIC = {
    "C": {function.name for function in EXPORTS},
    "Go": listed("go/api.txt", r"^(?:func|method \(\*?(\w+)\)) (\w+)"),
    ".NET": listed("dotnet/Kernlet/PublicApi.txt", r"^(?:Kernels|(\w+))(?:<\w+>)?: (?:class,|(\w+)[<(])"),
    "Python": listed("python/tests/public_api.txt", r"^([\w.]+)"),
}


def tables():
    """Each as a list of rows, which map a column's heading to the cell."""
    for text in re.findall(r"(?:^\|.*\n)+", (ROOT / "docs/ops.md").read_text(), re.MULTILINE):
        headings, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines())
        yield [dict(zip(headings, row, strict=True)) for row in rows]


def names(rows, language):
    return {name for row in rows for name in re.findall("`([^`]+)`", row.get(language, ""))}


@pytest.mark.parametrize("language", PUBLIC)
def test_every_name_exists(language):
    named = names([row for table in tables() for row in table], language)
    assert named
    assert named - PUBLIC[language] == set()


@pytest.mark.parametrize("language", PUBLIC)
def test_every_op_has_a_name(language):
    assert [row["Op"] for row in next(tables()) if not names([row], language)] == []


def test_no_op_of_the_header_is_missing():
    order = [function.name for function in EXPORTS]
    ops = set(order[order.index("kl_copy") : order.index("kl_log_subscribe")]) - NOT_OPS
    ops |= {function.name for function in EXPORTS if any(each.type.name == "kl_call" for each in function.parameters)}
    assert ops - names(next(tables()), "C") == set()
