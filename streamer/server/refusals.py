"""How each of our errors is told to a client."""

import json
import re
from dataclasses import dataclass
from http import HTTPStatus
from uuid import uuid4

from starlette.responses import JSONResponse

from switchscribe.core.errors import (
    OutputError,
    SwitchscribeError,
    UsageError,
)

POLICY_VIOLATION, TRY_AGAIN_LATER = 1008, 1013
STATUS = {"invalid": 400, "forbidden": 403, "not_found": 404, "conflict": 409, "try_later": 503}
# Where clients expect a vendor's form:
OPENAI = re.compile(r"/v1/(audio/.*|models(/.*)?|realtime.*)")
DEEPGRAM = re.compile(r"/v1/listen")


class ParameterError(UsageError):
    def __init__(self, parameter: str, fault: str, code: str = "invalid") -> None:
        super().__init__(f"{parameter}: {fault}"[:500])
        self.parameter, self.code = parameter[:100], code


@dataclass(frozen=True)
class Refusal:
    message: str
    code: str
    status: int
    parameter: str | None = None

    @classmethod
    def of(cls, error: SwitchscribeError) -> "Refusal":
        if isinstance(error, OutputError):  # without the server's paths
            cause = str(error).rpartition(": ")[2]
            return cls(f"the server cannot store that: {cause}", error.code, 507)
        return cls(str(error), error.code, STATUS[error.code], getattr(error, "parameter", None))

    @property
    def event(self) -> dict[str, str]:
        return {"type": "error", "code": self.code, "message": self.message}

    @property
    def close_code(self) -> int:
        return TRY_AGAIN_LATER if self.code == "try_later" else POLICY_VIOLATION

    @property
    def for_openai(self) -> dict[str, object]:
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        code = {401: "invalid_api_key", 404: "model_not_found"}.get(self.status)
        return {
            "error": {"message": self.message, "type": kind, "param": self.parameter, "code": code}
        }

    def response(self, path: str) -> JSONResponse:
        headers = {"WWW-Authenticate": "Bearer"} if self.status == 401 else {}
        if not DEEPGRAM.fullmatch(path):
            body = self.for_openai if OPENAI.fullmatch(path) else self.event
            return JSONResponse(body, self.status, headers)
        id, phrase = str(uuid4()), HTTPStatus(self.status).phrase
        headers |= {"dg-error": json.dumps(self.message)[1:-1], "dg-request-id": id}
        body = {"err_code": phrase, "err_msg": self.message, "request_id": id}
        return JSONResponse(body, self.status, headers)
