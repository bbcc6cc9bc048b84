"""An abbreviated sort key or field means what it means in perf, or is refused."""

import pytest

from support import prof, table


@pytest.mark.parametrize("option", ["-s", "-F"])
@pytest.mark.parametrize(
    ("name", "perf_key"),
    [
        ("weight", "weight"),
        ("WEIGHT", "weight"),
        ("addr", "addr"),
        ("a", "addr"),
        ("t", "transaction"),
        ("tra", "transaction"),
        ("in", "ins_lat"),
        ("data", "data_page_size"),
        ("local_weight", "local_weight"),
    ],
)
def test_key_that_only_perf_has_is_refused(stacked, option, name, perf_key):
    assert f"perf's key '{perf_key}'" in prof("report", option, name, status=2).err


@pytest.mark.parametrize(
    ("option", "abbreviation", "name"),
    [
        ("-s", "s", "symbol"),
        ("-s", "p", "pid"),
        ("-s", "ti", "time"),
        ("-s", "tid", "tid"),
        ("-s", "tg", "tgid"),
        ("-s", "sa", "sample"),
        ("-F", "sym", "symbol"),
        ("-F", "s", "sample"),
        ("-F", "p", "period"),
    ],
)
def test_abbreviation_expands_as_in_perf(stacked, option, abbreviation, name):
    assert table("report", option, abbreviation) == table("report", option, name)
