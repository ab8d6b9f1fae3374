import io
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from worker.providers.chunks import EagerResponse

HEAD = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
NEXT_REPLY = b"HTTP/1.1 204"


class Wire(io.BufferedReader):
    def close(self):
        """What follows the reply is still to be looked at."""


def respond(chunks, buffer=8192):
    body = b"".join(b"%x%b\r\n%b\r\n" % (len(data), extension, data) for data, extension in chunks)
    wire = Wire(io.BytesIO(HEAD + body + b"0\r\n\r\n" + NEXT_REPLY), buffer)
    response = EagerResponse(SimpleNamespace(makefile=lambda mode: wire))
    response.begin()
    return response, wire


@settings(derandomize=True, max_examples=300)
@given(
    st.lists(
        st.tuples(st.binary(min_size=1) | st.just(b"\r\n1\r\nx"), st.sampled_from([b"", b"", b"", b";a=b"]))
    ),
    st.integers(1, 200),
    st.integers(1, 200),
)
def test_the_body_is_the_same_however_it_is_cut(chunks, buffer, limit):
    response, wire = respond(chunks, buffer)
    blocks = list(iter(lambda: response.read1(limit), b""))
    assert b"".join(blocks) == b"".join(data for data, _ in chunks)
    assert all(len(block) <= limit for block in blocks)
    assert wire.read() == NEXT_REPLY


def test_chunks_that_have_arrived_come_in_one_read():
    response, _ = respond([(b"token", b"")] * 50)
    assert response.read1(65536) == b"token" * 50
