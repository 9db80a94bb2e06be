import asyncio
import json
import os
from dataclasses import replace
from http.client import HTTPConnection

import pytest
from websockets.exceptions import InvalidStatus

from serving import Server, said, send_audio, until
from support import SAMPLE, collect, stream
from switchscribe import Client
from switchscribe.client.link import request
from switchscribe.core.errors import AccessError, BusyError
from switchscribe.core.pcm import to_pcm
from switchscribe.meetings.folder import Store
from switchscribe.server.credentials import Certificate

PROXIED = {"X-Forwarded-For": "192.0.2.7"}


def status(server, path, headers, method="GET"):
    connection = HTTPConnection("127.0.0.1", server.address.port)
    connection.request(method, path, headers=headers)
    return connection.getresponse().status


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        (PROXIED, 401),
        ({"Forwarded": "for=192.0.2.7"}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
    ],
)
def test_without_a_token_only_this_machines_own_programs_get_in(server, headers, expected):
    assert status(server, "/v1/meetings", headers) == expected
    assert status(server, "/metrics", headers) == expected


def test_the_token_lets_a_proxy_in_but_no_other_sites_page(server):
    headers = PROXIED | server.address.headers | {"Host": "meet.example"}
    assert status(server, "/v1/meetings", headers | {"Origin": "https://meet.example"}) == 200
    assert status(server, "/v1/meetings", headers | {"Origin": "https://other.example"}) == 403
    assert status(server, "/healthz", PROXIED) == 200
    with pytest.raises(InvalidStatus, match="403"):
        server.socket(origin="https://other.example")
    with pytest.raises(InvalidStatus, match="401"):
        server.socket(additional_headers=PROXIED)


def test_a_viewers_link_reads_one_meeting_and_does_nothing_else(server, sample):
    with server.socket() as socket, server.socket() as another:
        ready, other = server.start(socket), server.start(another)
        own, token = f"/v1/meetings/{ready['meeting']}", ready["viewer"].partition("token=")[2]
        for path in ("/v1/stream", f"/v1/meetings/{other['meeting']}/events"):
            with pytest.raises(InvalidStatus, match="401"):
                server.socket(f"{path}?token={token}")
        with server.socket(ready["viewer"], additional_headers=PROXIED) as viewer:
            viewer.send(bytes(320))
            assert "only read" in until(viewer, "error")[-1]["message"]
        with server.socket() as thief:
            assert (
                server.start(thief, meeting=ready["meeting"], secret=token)["code"] == "forbidden"
            )
        send_audio(socket, sample[:80_000])
        socket.send('{"type": "stop"}')
        viewer = Client(server.url + ready["viewer"])
        events = collect(viewer.events(ready["meeting"]))
    assert "morning" in said(events)
    assert ready["secret"] not in json.dumps([events, viewer.status(ready["meeting"])])
    assert collect(viewer.events(ready["meeting"], events[-1]["seq"])) == []
    assert status(server, f"{own}/transcript?token={token}", PROXIED) == 200
    assert status(server, f"{own}?token={token}", PROXIED, "DELETE") == 401
    assert status(server, f"/v1/meetings?token={token}", PROXIED) == 401


def test_off_loopback_it_speaks_tls_and_the_pairing_outlives_a_restart(tmp_path, sample):
    with Server(tmp_path, "--host", "0.0.0.0") as first:
        paired = first.address
    assert paired.secure and paired.token and paired.fingerprint
    with Server(tmp_path, "--host", "0.0.0.0", port=paired.port):
        client = Client(paired.pairing, data=tmp_path)
        assert "morning" in said(collect(client.stream(stream([to_pcm(sample[:80_000])]), "en")))
        assert "morning" in client.wait(client.upload(SAMPLE, "en")).text
        job = client.meetings()[0]["meeting"]
        token = Store(tmp_path).open(job).details.viewer_token
        link = paired.link(f"/v1/meetings/{job}/events?token={token}")
        assert paired.token not in link and Client(link).status(job)["meeting"] == job
        for wrong, cause in [
            (replace(paired, token=None), "needs the token"),
            (replace(paired, fingerprint="0" * 64), "another certificate"),
            (replace(paired, fingerprint=None), "not trusted"),
        ]:
            with pytest.raises(AccessError, match=cause):
                asyncio.run(anext(Client(wrong.pairing, data=tmp_path).stream(stream([]))))
        with pytest.raises(BusyError):
            request(replace(paired, secure=False), "GET", "/healthz")
    assert not list((tmp_path / "outbox").iterdir())


def test_a_token_and_a_certificate_of_the_users_own_are_used(tmp_path):
    own = Certificate.self_signed(tmp_path / "elsewhere")
    environment = os.environ | {"SWITCHSCRIBE_TOKEN": "a&b#c"}
    with Server(tmp_path, "--cert", own.chain, env=environment) as server:
        assert (server.address.token, server.address.fingerprint) == ("a&b#c", own.fingerprint)
        assert Client(server.address.pairing).meetings() == []
        with pytest.raises(AccessError):
            Client(replace(server.address, token=None).pairing).meetings()
