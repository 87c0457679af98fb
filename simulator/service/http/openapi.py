"""The API's description, made from its routes and their models."""

import inspect
import re
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from typing import Any, Literal

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from simulator import __version__
from simulator.service.http.problems import ProblemDocument
from simulator.service.http.routes import Route

_Mode = Literal["validation", "serialization"]


def describe(routes: Sequence[Route]) -> dict[str, Any]:
    uses: list[tuple[object, _Mode]] = [(ProblemDocument, "serialization")]
    uses += [use for route in routes for use in ((route.body, "validation"), (route.reply, "serialization"))]
    models = [(model, mode) for model, mode in dict.fromkeys(uses) if isinstance(model, type)]
    references, schemas = models_json_schema(models, ref_template="#/components/schemas/{model}")

    def content(kind: type[BaseModel] | str, mode: _Mode, media_type: str = "application/json") -> dict[str, Any]:
        return {kind: {}} if isinstance(kind, str) else {media_type: {"schema": references[kind, mode]}}

    paths: dict[str, dict[str, Any]] = {}
    for route in routes:
        summary, _, description = inspect.cleandoc(route.handler.__doc__ or "").partition("\n\n")
        success: dict[str, Any] = {"description": HTTPStatus(route.status).phrase}
        if route.reply:
            success["content"] = content(route.reply, "serialization")
        problem = content(ProblemDocument, "serialization", "application/problem+json")
        operation = paths.setdefault(route.path, {})[route.method.lower()] = {
            "operationId": route.handler.__name__,
            "summary": summary,
            "description": description,
            "parameters": list(_parameters(route)),
            "responses": {str(route.status): success, "default": {"description": "An error", "content": problem}},
        }
        if route.body:
            operation["requestBody"] = {"required": True, "content": content(route.body, "validation")}
        if route.is_open:
            operation["security"] = []
        if route.is_for_agents:
            operation["security"] = [{"token": []}, {"collectorToken": []}]
    schemes = {name: {"type": "http", "scheme": "bearer"} for name in ("token", "collectorToken")}
    return {
        "openapi": "3.1.0",
        "info": {"title": "ringtest", "version": __version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": schemas["$defs"], "securitySchemes": schemes},
    }


def _parameters(route: Route) -> Iterator[dict[str, Any]]:
    for name in re.findall(r"\{(\w+)\}", route.path):
        yield {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
    for name, description in route.headers.items():
        yield {"name": name, "in": "header", "description": description, "schema": {"type": "string"}}
    for name, schema in route.query.model_json_schema()["properties"].items() if route.query else ():
        if "anyOf" in schema:  # a query has no null
            schema |= schema.pop("anyOf")[0]
            del schema["default"]
        yield {"name": name, "in": "query", "schema": schema}
