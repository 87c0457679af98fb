"""Makes a package look installed, by writing the metadata that pip would."""

import tempfile
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

EXAMPLE_PLUGIN = Path(__file__).parents[2] / "examples" / "plugin"


def declare(folder, package, entry_points):
    """`entry_points` is {group: {name: "module:object"}}. It takes effect where `folder` is on the import path."""
    metadata = folder / f"{package.replace('-', '_')}-1.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text(f"Name: {package}\nVersion: 1\n")
    groups = (
        f"[{group}]\n" + "".join(f"{name} = {value}\n" for name, value in entries.items())
        for group, entries in entry_points.items()
    )
    (metadata / "entry_points.txt").write_text("".join(groups))


def unpack_wheel(project, folder):
    """Builds a project's wheel from its pyproject.toml, and unpacks it as pip would. Returns `folder`."""
    with tempfile.TemporaryDirectory() as dist:
        (wheel,) = WheelBuilder(str(project)).build(directory=dist, versions=["standard"])
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(folder)
    return folder
