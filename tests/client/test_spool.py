from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from switchscribe.client.address import Address
from switchscribe.client.spool import Label, Spool
from switchscribe.core.errors import UsageError
from switchscribe.core.pcm import Lost


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 150_000)), max_size=8), st.floats(0, 1))
def test_a_spool_gives_back_all_that_is_unacknowledged_after_a_restart(parts, share):
    with TemporaryDirectory() as outbox:
        spool, expected = Spool.create(Path(outbox), Label("server", 8000, 2, [])), b""
        for number, (lost, frames) in enumerate(parts, 1):
            pcm = bytes([0 if lost else number]) * 4 * frames
            spool.append(Lost(frames, "why") if lost else pcm)
            expected += pcm
        spool.release(frame := int(share * spool.frames))
        assert not list(Spool.left_in(Path(outbox), "server"))  # it is still in use
        spool.close(delete=False)
        assert not list(Spool.left_in(Path(outbox), "another"))

        (spool,) = Spool.left_in(Path(outbox), "server")
        read = b""
        while frame + len(read) // 4 < spool.frames:
            chunk = spool.read(frame + len(read) // 4)
            read += bytes(4 * chunk.frames) if isinstance(chunk, Lost) else chunk
        assert read == expected[4 * frame :]
        spool.close(delete=True)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("hall", "ws://hall:8765"),
        (" http://hall:1/ ", "ws://hall:1"),
        ("ws://[::1]:2/v1/stream", "ws://[::1]:2"),
        ("https://hall/scribe/v1/meetings/1/events?token=t", "wss://hall:443/scribe"),
    ],
)
def test_addresses_are_read_as_people_give_them(typed, expected):
    address = Address.parse(typed)
    assert str(address) == expected
    assert Address.parse(address.pairing) == address


@pytest.mark.parametrize("typed", ["", "ftp://hall", "hall:port", "wss://hall/#fingerprint=abc"])
def test_a_broken_address_is_refused(typed):
    with pytest.raises(UsageError):
        Address.parse(typed)
