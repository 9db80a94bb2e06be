"""A server that speaks OpenAI's API, at an address that the user gave."""

import json
import os
import re
import time
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from switchscribe.core.errors import ModelError, UsageError, first_line

CHAT = "/chat/completions"
AT_ONCE = 4
WAITS_S = (0, 0.5, 2)  # before each try
LONGEST_WAIT_S = 20  # of those that a server asks for
# One request may fail for reasons of its own. After so many in a row the server is taken to be
# away, and for a while nothing waits for it.
FAILURES_TO_REST, REST_S = 2 * AT_ONCE, 20
LARGEST_ANSWER = 1 << 20


class EndpointError(ModelError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: Any) -> None:
        return None


class Endpoint:
    def __init__(
        self, url: str, route: str, key_variable: str, purpose: str, answer_s: float
    ) -> None:
        """`purpose` is a verb, for messages. The route is added to a URL that lacks it."""
        try:
            parts = urlsplit(url.strip())
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or "@" in parts.netloc:
            raise UsageError(
                f"the address to {purpose} through must be like http://localhost:8000/v1; "
                f"a key goes in {key_variable}"
            )
        path = quote(parts.path.rstrip("/").removesuffix(route), safe="/%:@") + route
        self._url, self.host = parts._replace(path=path).geturl(), parts.netloc
        self._key_variable, self._purpose, self._answer_s = key_variable, purpose, answer_s
        self._key = os.environ.get(key_variable, "").strip()
        if not re.fullmatch(r"[!-~]*", self._key):  # the library's error would quote it
            raise UsageError(f"{key_variable} holds a space or a character that no key has")
        # A proxy could read what is not encrypted.
        proxies = ProxyHandler(None if parts.scheme == "https" else {})
        self._opener, self._resting_until = build_opener(proxies, _NoRedirects), 0.0
        self._failures = 0

    def chat(self, model: str, messages: list[dict[str, Any]], **others: object) -> str:
        body = json.dumps({"model": model, "messages": messages, **others}).encode()
        try:
            content = self.post(body, "application/json")["choices"][0]["message"]["content"]
            return " ".join(
                content.encode(errors="replace").decode().rpartition("</think>")[2].split()
            )
        except (LookupError, TypeError, AttributeError):
            raise self.failure("its answer is no chat completion") from None

    def post(self, body: bytes, kind: str) -> Any:
        """Its answer, from JSON. What it says of a fault is not quoted: that may hold the key."""
        request = Request(self._url, body, {"Content-Type": kind})
        if self._key:
            request.add_unredirected_header("Authorization", f"Bearer {self._key}")
        cause, asked_s = "it has stopped answering", 0.0
        for wait_s in WAITS_S:
            if time.monotonic() < self._resting_until:
                break
            time.sleep(max(wait_s, asked_s))
            try:
                with self._opener.open(request, timeout=self._answer_s) as response:
                    answer = json.loads(self._read(response))
                self._failures = 0
                return answer
            except HTTPError as error:
                cause, after = f"it answers {error.code}", error.headers.get("Retry-After", "")
                asked_s = min(int(after), LONGEST_WAIT_S) if after.isdecimal() else 0
                if error.code < 500 and error.code not in (408, 429):
                    cure = f"check the address, the model's name and {self._key_variable}"
                    raise self.failure(f"{cause}; {cure}", error.code) from None
            except (OSError, HTTPException, UnicodeError) as error:
                cause = first_line(error)
            except (ValueError, RecursionError):
                raise self.failure("its answer is not JSON") from None
        else:
            self._failures += 1
            if self._failures >= FAILURES_TO_REST:
                self._resting_until = time.monotonic() + REST_S
        raise self.failure(cause)

    def _read(self, response: Any) -> bytes:
        """The socket's timeout alone would let a trickle go on for ever."""
        answer, deadline = b"", time.monotonic() + self._answer_s
        while len(answer) < LARGEST_ANSWER and (part := response.read1(LARGEST_ANSWER)):
            answer += part
            if time.monotonic() > deadline:
                raise TimeoutError("timed out")
        if response.length and len(answer) < LARGEST_ANSWER:
            raise ConnectionError("its answer broke off")
        return answer

    def failure(self, cause: str, status: int | None = None) -> EndpointError:
        return EndpointError(f"cannot {self._purpose} through {self.host}: {cause}", status)
