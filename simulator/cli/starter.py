"""`ringtest init` and `ringtest schemas`."""

import json
from pathlib import Path

from simulator.report.text import printable
from simulator.spec.errors import InputError
from simulator.spec.schemas import file_schemas

SCHEMA_FOLDER = Path(".ringtest")  # the starter files name it

_TEMPLATES = Path(__file__).with_name("starter_files")
_NEXT = """
Start an agent with "ringtest agent", or put yours in ringtest.yaml. Then{where}:
  ringtest run first-call --target local
  ringtest run batteries --target local --concurrency 4"""


def write_starter_files(folder: Path) -> None:
    for template in sorted(_TEMPLATES.rglob("*.yaml")):
        path = folder / template.relative_to(_TEMPLATES)
        if kept := next((each for each in (path, path.with_suffix(".yml")) if each.exists()), None):
            print(printable(f"kept   {kept}, which was there already"))
        else:
            _write(path, template.read_bytes(), "xb")
    if not (folder / SCHEMA_FOLDER).exists():
        write_schemas(folder / SCHEMA_FOLDER)
    print(printable(_NEXT.format(where="" if folder == Path() else f", in {folder}")))


def write_schemas(folder: Path, *, with_plugins: bool = True) -> None:
    for name, schema in file_schemas(with_plugins=with_plugins).items():
        _write(folder / name, f"{json.dumps(schema, indent=1)}\n".encode(), "wb")


def _write(path: Path, content: bytes, mode: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode) as file:
            file.write(content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    print(printable(f"wrote  {path}"))
