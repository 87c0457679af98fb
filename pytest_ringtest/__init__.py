"""ringtest's plugin for pytest.

pytest loads it wherever ringtest is installed. So it stands outside `simulator`, and imports that only to place a call.
"""

from pytest_ringtest.fixture import Ringtest

__all__ = ["Ringtest"]
