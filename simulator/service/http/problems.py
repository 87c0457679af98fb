"""Every error as an RFC 9457 problem document."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from http import HTTPStatus

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel

from simulator.service.store.database import DatabaseDown
from simulator.spec.errors import InputError, Problem
from simulator.spec.readers import written_for

log = structlog.get_logger(__name__)

PAGE_HEADER = "X-Ringtest-Page"  # our own pages send it
CHALLENGE = {"WWW-Authenticate": 'Bearer realm="ringtest"'}  # RFC 6750, section 3, wants a parameter

_FOR_JSON = {
    'must be a list, with a "- " before each item': "must be a list",
    'must be a mapping of "key: value" lines': "must be an object",
    "List should have at least 1 item after validation, not 0": "must not be empty",
}


class FieldProblem(BaseModel):
    field: str
    detail: str


class ProblemDocument(BaseModel):
    type: str
    title: str
    status: int
    detail: str
    errors: list[FieldProblem] = []


class ProblemError(Exception):
    def __init__(self, status: int, detail: str, field: str = "", headers: Mapping[str, str] | None = None) -> None:
        super().__init__(detail)
        self.status = status
        self.problem = Problem(detail, field=field)
        self.headers = dict(headers or {})
        if status == 401:
            self.headers |= CHALLENGE


def _response(status: int, problems: Sequence[Problem], headers: Mapping[str, str] | None = None) -> web.Response:
    problems = [replace(each, message=_FOR_JSON.get(each.message, each.message)) for each in problems]
    document = ProblemDocument(
        type="about:blank",
        title=HTTPStatus(status).phrase,
        status=status,
        detail="\n".join(map(str, problems)),
        errors=[FieldProblem(field=problem.field, detail=problem.message) for problem in problems if problem.field],
    )
    body = document.model_dump(exclude_defaults=True)
    return web.json_response(body, status=status, headers=headers, content_type="application/problem+json")


@web.middleware
async def worded_for_its_reader(request: web.Request, handler: Handler) -> web.StreamResponse:
    """What anyone reads may be for a page, such as a report. What a program sends is judged in its own terms."""
    is_from_a_program = request.method not in ("GET", "HEAD") and PAGE_HEADER not in request.headers
    with written_for("program" if is_from_a_program else "page"):
        return await handler(request)


@web.middleware
async def errors_as_problems(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except ProblemError as refusal:
        return _response(refusal.status, [refusal.problem], refusal.headers)
    except (DatabaseDown, OSError) as error:
        what = "database" if isinstance(error, DatabaseDown) else "storage"
        log.error(f"the {what} fails", method=request.method, path=request.path, error=str(error))
        problem = Problem(f"The service's {what} does not answer, or is full. Try again.")
        return _response(503, [problem], {"Retry-After": "2"})
    except InputError as error:
        return _response(422, error.problems)
    except web.HTTPError as error:
        headers = {"Allow": error.headers["Allow"]} if "Allow" in error.headers else None
        return _response(error.status, [Problem(error.text or error.reason)], headers)
    except Exception:
        log.exception("request failed", method=request.method, path=request.path)
        return _response(500, [Problem("The service's log has the cause.")])
