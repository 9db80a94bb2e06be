"""How each of our errors is told to a client."""

from dataclasses import dataclass

from starlette.responses import JSONResponse

from switchscribe.core.errors import (
    AccessError,
    BusyError,
    NotFoundError,
    OutputError,
    SwitchscribeError,
)

POLICY_VIOLATION, TRY_AGAIN_LATER = 1008, 1013


@dataclass(frozen=True)
class Refusal:
    message: str
    code: str
    status: int

    @classmethod
    def of(cls, error: SwitchscribeError) -> "Refusal":
        match error:
            case BusyError():
                return cls(str(error), "try_later", 503)
            case OutputError():  # without the server's paths
                cause = str(error).rpartition(": ")[2]
                return cls(f"the server cannot store the meeting: {cause}", "try_later", 507)
            case NotFoundError():
                return cls(str(error), "not_found", 404)
            case AccessError():
                return cls(str(error), "forbidden", 403)
        return cls(str(error), "invalid", 400)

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
