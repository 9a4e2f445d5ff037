"""Logs as encoders write them, and CSV files as people save them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ladder.errors import InputError
from ladder.estimating.logs import read_log


def read(folder, text, encoding="utf-8"):
    (folder / "log").write_text(text, encoding, newline="")
    return read_log(folder / "log")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "psnr\n41.5\n39.25\n",
        "Frame;Y-PSNR (dB);U-PSNR (dB)\r\n2;39,25;50\r\n1;41,5;50\r\n;;\r\n",
        'Rung 3\n\n"n", "psnr_avg", "psnr_y",\n0, 44, "41,5",\n1, 42, 39.25 dB,\nMean, 43, 40\n',
        "frame\tpsnr_y\r0\t41.5\r1\t39.25",
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding) == ("CSV", "psnr", [41.5, 39.25])


@given(st.permutations(range(9)))
def test_rows_are_put_in_the_order_of_their_frames(tmp_path_factory, order):
    text = "frame,mse\n" + "".join(f"{frame},{frame + 0.5}\n" for frame in order)
    assert read(tmp_path_factory.getbasetemp(), text).values == [frame + 0.5 for frame in range(9)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a vstats file"),
        ("frame,psnr\n", "lists no frames"),
        ("frame,psnr\n0,41\n0,42\n", "line 3 lists frame 0 a second time"),
        ("frame,psnr\n0,41,5\n", "line 2 has more cells"),
        ("frame,psnr\n0,\n", "line 2 has no psnr"),
        ("frame,psnr\n0,n/a\n", "not a number"),
        ("psnr\nnan\n", "not a possible PSNR"),
        ("frame;mse\n0;1,234\n", "decimals or thousands"),
        ("frame=     1 q= 28.0 f_size=   900 type= I\n", "has no PSNR"),
        ("out= 0 st= 0 PSNR= 40 f_size= 9\nout= 1 st= 0 PSNR= 40 f_size= 9\n", "a second output"),
        ("Encode Order, Type, POC\n0, I-SLICE, 0\n", "psnr=1"),
        ("Encode Order, POC, Y PSNR\n0, 0, 40\n0, 0, 41\n", "delete it before a run"),
        ("Command, Date/Time, Elapsed Time, Y PSNR\n", "csv-log-level=1"),
    ],
)
def test_a_faulty_log_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
