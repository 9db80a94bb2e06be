"""How each of our errors is told to a client."""

from dataclasses import dataclass

from starlette.responses import JSONResponse

from switchscribe.core.errors import (
    OutputError,
    SwitchscribeError,
)

POLICY_VIOLATION, TRY_AGAIN_LATER = 1008, 1013
STATUS = {"invalid": 400, "forbidden": 403, "not_found": 404, "conflict": 409, "try_later": 503}


@dataclass(frozen=True)
class Refusal:
    message: str
    code: str
    status: int

    @classmethod
    def of(cls, error: SwitchscribeError) -> "Refusal":
        if isinstance(error, OutputError):  # without the server's paths
            cause = str(error).rpartition(": ")[2]
            return cls(f"the server cannot store that: {cause}", error.code, 507)
        return cls(str(error), error.code, STATUS[error.code])

    @property
    def event(self) -> dict[str, str]:
        return {"type": "error", "code": self.code, "message": self.message}

    @property
    def close_code(self) -> int:
        return TRY_AGAIN_LATER if self.code == "try_later" else POLICY_VIOLATION

    @property
    def response(self) -> JSONResponse:
        challenge = {"WWW-Authenticate": "Bearer"} if self.status == 401 else None
        return JSONResponse(self.event, self.status, challenge)
