"""Force one feed of the sweep."""

from contextlib import contextmanager
from unittest.mock import patch

from fastsplit._engine import grower, search
from fastsplit._input.options import FEEDS


@contextmanager
def forced(feed):
    """Use this feed wherever it applies, whatever the size of the node."""

    def forcing(original):
        def initialise(self, *arguments, **keywords):
            original(self, *arguments, **keywords)
            self.options = self.options._replace(feed=FEEDS.index(feed))

        return initialise

    with (
        patch.object(grower.TreeGrower, "__init__", forcing(grower.TreeGrower.__init__)),
        patch.object(search.Problem, "__init__", forcing(search.Problem.__init__)),
    ):
        yield
