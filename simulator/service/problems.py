"""Every error as an RFC 9457 problem document."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler

from simulator.spec.errors import InputError, Problem

log = structlog.get_logger(__name__)


class Refusal(Exception):
    def __init__(self, status: HTTPStatus, detail: str, field: str = "") -> None:
        super().__init__(detail)
        self.status = status
        self.problem = Problem(detail, field=field)


def problem_response(
    status: int, problems: Sequence[Problem], headers: Mapping[str, str] | None = None
) -> web.Response:
    body: dict[str, object] = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": int(status),
        "detail": " ".join(map(str, problems)),
    }
    if errors := [{"field": problem.field, "detail": problem.message} for problem in problems if problem.field]:
        body["errors"] = errors
    return web.json_response(body, status=status, headers=headers, content_type="application/problem+json")


@web.middleware
async def errors_as_problems(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Refusal as refusal:
        headers = {"WWW-Authenticate": "Bearer"} if refusal.status == HTTPStatus.UNAUTHORIZED else None
        return problem_response(refusal.status, [refusal.problem], headers)
    except InputError as error:
        return problem_response(HTTPStatus.UNPROCESSABLE_ENTITY, error.problems)
    except web.HTTPError as error:
        headers = {"Allow": error.headers["Allow"]} if "Allow" in error.headers else None
        return problem_response(error.status, [Problem(error.text or error.reason)], headers)
    except Exception:
        log.exception("request failed", method=request.method, path=request.path)
        return problem_response(HTTPStatus.INTERNAL_SERVER_ERROR, [Problem("The service's log has the cause.")])
