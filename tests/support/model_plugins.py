"""Lets this process find the voices and recognisers of the packages in a folder."""

from contextlib import contextmanager

import pytest

from simulator.spec.registry import Registry
from simulator.speech import plugins


@contextmanager
def models_installed_from(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        for registry in (plugins.VOICES, plugins.RECOGNISERS):  # each reads the metadata only once
            patch.setattr(registry, "_entries", Registry._entries.func(registry))
        yield
