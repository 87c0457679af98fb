"""The transport that docs/plugins.md shows, as an installed package."""

import os
import re

from tests.support.docs import PAGES, ROOT
from tests.support.packages import declare

(ACME,) = [code for code in re.findall(r"```python\n(.*?)```", PAGES["plugins.md"], re.DOTALL) if "AcmeTarget" in code]


def install_transport(folder, source=ACME, name="acme", package="acme-kit"):
    """Returns the options with which `ringtest` finds it."""
    module = package.replace("-", "_")
    declare(folder / "site", package, {"ringtest.transports": {name: f"{module}:TRANSPORT"}})
    (folder / "site" / f"{module}.py").write_text(source)
    return {"cwd": folder, "env": {"PYTHONPATH": os.pathsep.join([str(ROOT), str(folder / "site")])}}
