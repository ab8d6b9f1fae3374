"""Parquet files, as pyarrow writes them for Hugging Face and pandas."""

import random
from decimal import Decimal

import pyarrow
import pyarrow.parquet
import pytest

from models.errors import UserError
from producer.inputs.records import read_records, stream_records

ROWS = [
    {
        "prompt": [{"role": "user", "content": f"Is {at} ≥ π?"}] * (at % 3),
        "reward": {"key": Decimal("-0.50"), "tags": [["a", None], []], "style": None} if at % 2 else None,
        "level": 2**40 + at,
        "share": at / 8,
    }
    for at in range(200)
]


@pytest.fixture
def written(tmp_path):
    def write(table, **options):
        pyarrow.parquet.write_table(table, path := tmp_path / "rows.parquet", **options)
        return path

    return write


@pytest.mark.parametrize("compression", ["none", "snappy", "zstd", "gzip", "brotli", "lz4"])
def test_nested_rows_come_back_whole(written, compression):
    path = written(pyarrow.Table.from_pylist(ROWS), compression=compression, row_group_size=70)
    assert [row.fields for row in read_records(path, "file", [])] == ROWS


@pytest.mark.parametrize("kind", [pyarrow.string(), pyarrow.dictionary("int32", "string")], ids=str)
def test_the_limit_is_on_the_unpacked_rows(written, kind):
    def first_row(texts):
        path = written(pyarrow.table({"text": pyarrow.array(texts, kind)}))
        return next(stream_records(path, "file", [], 1_000_000))

    assert first_row([f"{at:100}" for at in range(5_000)]).get("text") == "0"
    with pytest.raises(UserError, match="over the limit of 1,000,000 bytes"):
        first_row(["x" * 1_000] * 2_000)


def test_a_damaged_file_gives_one_message_and_no_panic(written, capfd):
    path = written(pyarrow.Table.from_pylist(ROWS))
    whole, rng, refused = path.read_bytes(), random.Random(0), 0
    for _ in range(12):
        at = rng.randrange(4, len(whole))
        path.write_bytes(whole[:at] + rng.choice([b"", b"\xff" * 8 + whole[at + 8 :]]))
        try:
            assert len(read_records(path, "file", [])) == len(ROWS)
        except UserError as error:
            refused += "damaged or unusual Parquet file" in str(error)
    assert refused >= 6 and capfd.readouterr().err == ""
