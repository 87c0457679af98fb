"""`ringtest init`."""

from pathlib import Path

from simulator.report.text import printable
from simulator.spec.errors import InputError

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
            continue
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.write(template.read_bytes())
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        print(printable(f"wrote  {path}"))
    print(printable(_NEXT.format(where="" if folder == Path() else f", in {folder}")))
