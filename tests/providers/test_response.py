"""The framing of an HTTP response."""

import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from worker.providers.http.response import Response

CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"


def respond(data, piece=65536):
    wire = io.BytesIO(data)
    return Response(lambda _: wire.read(piece), None)


def body(response):
    return b"".join(iter(response.read, b""))


@settings(derandomize=True, max_examples=300)
@given(
    st.lists(
        st.tuples(st.binary(min_size=1) | st.just(b"\r\n1\r\nx"), st.sampled_from([b"", b" ", b";a=b"]))
    ),
    st.integers(1, 200),
)
def test_the_body_is_the_same_however_it_is_cut(chunks, piece):
    framed = b"".join(b"%x%b\r\n%b\r\n" % (len(data), extension, data) for data, extension in chunks)
    response = respond(CHUNKED + framed + b"0\r\nTrailer: late\r\n\r\n", piece)
    assert body(response) == b"".join(data for data, _ in chunks)
    assert (response.keeps_alive, response.headers) == (True, {"transfer-encoding": "chunked"})


def test_chunks_that_have_arrived_come_in_one_read():
    assert respond(CHUNKED + b"5\r\ntoken\r\n" * 50).read() == b"token" * 50


@pytest.mark.parametrize(
    ("data", "keeps_alive"),
    [
        (b"HTTP/1.0 200 OK\r\n\r\nhi", False),
        (b"HTTP/1.1 200 OK\r\n\r\nhi", False),
        (b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nhi", False),
        (b"HTTP/1.1 200 OK\nContent-Length: 2\n\nhi", True),
        (b"HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi", True),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi and more", False),
    ],
)
def test_every_way_to_frame_a_body_is_read(data, keeps_alive):
    response = respond(data)
    assert (response.status, body(response), response.keeps_alive) == (200, b"hi", keeps_alive)


@pytest.mark.parametrize("rest", [b"", b"junk\r\n", b"0\r\nTrailer: " + b"x" * 2_000_000], ids=range(3))
def test_what_came_before_a_fault_is_still_read(rest):
    response = respond(CHUNKED + b"2\r\nhi\r\n" + rest)
    assert response.read() == b"hi"
    with pytest.raises(ConnectionError):
        response.read()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "closed"),
        (b"SSH-2.0\r\n", "not HTTP"),
        (b"HTTP/1.1 200 OK\r\nA: " + b"x" * 2_000_000, "never end"),
    ],
    ids=range(3),
)
def test_a_reply_with_no_head_names_its_cause(data, cause):
    with pytest.raises(ConnectionError, match=cause):
        respond(data)
