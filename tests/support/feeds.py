"""Force one feed of the sweep, and check that it ran."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from fastsplit._engine import grower, search
from fastsplit._input.options import FEEDS
from fastsplit._input.targets import ABSOLUTE_ERROR, GINI, SQUARED_ERROR


def must_run(feed, table, targets, options, grows_tree):
    """Whether the root of this problem is one that docs/algorithm.md says the feed serves."""
    n_classes = 0 if targets.values is not None else targets.labels.n_distinct(0)
    weight = table.n_rows if targets.weights is None else targets.weights.sum()
    has_sums = targets.n_outputs == 1 and targets.whole_weights and weight < 2**20
    is_squared = targets.criterion in (GINI, SQUARED_ERROR) and options.monotonic is None
    if feed == "presorted":
        return (
            grows_tree and not options.max_leaf_nodes and options.max_features >= table.n_features
        )
    if feed == "histogram":
        return has_sums and targets.criterion != ABSOLUTE_ERROR and n_classes <= 32
    if feed == "prefilter":
        return has_sums and is_squared and n_classes <= 2 and weight < 2**12
    if feed == "bit sets":
        is_small = table.n_rows <= 64 and weight < 256 and not options.max_leaf_nodes
        has_categories = any(map(table.is_categorical, range(table.n_features)))
        return grows_tree and is_small and has_sums and is_squared and not has_categories
    return not options.random_splitter


@contextmanager
def forced(feed):
    """Use this feed wherever it applies, whatever the size of the node.

    A search that fell back to another feed would pass any test, so that fails here.
    """
    index, searches = FEEDS.index(feed), []

    def with_feed(initialise):
        def initialise_with_feed(self, *arguments, **keywords):
            initialise(self, *arguments, **keywords)
            self.options = self.options._replace(feed=index)

        return initialise_with_feed

    def recorded(kernel_class, grows_tree):
        def make(table, targets, options, team, *sibling):
            made = kernel_class(table, targets, options, team, *sibling)
            is_whole = team is None and not sibling
            searches.append(
                (made, is_whole and must_run(feed, table, targets, options, grows_tree))
            )
            return made

        return make

    with ExitStack() as stack:
        for owner, name, replacement in [
            (grower.TreeGrower, "__init__", with_feed(grower.TreeGrower.__init__)),
            (search.Problem, "__init__", with_feed(search.Problem.__init__)),
            (grower, "Grower", recorded(grower.Grower, grows_tree=True)),
            (search, "RootSearch", recorded(search.RootSearch, grows_tree=False)),
        ]:
            stack.enter_context(patch.object(owner, name, replacement))
        yield
    assert searches, "nothing was searched"
    for made, is_expected in searches:
        n_nodes = made.splitter.nodes_by_feed
        assert n_nodes[index] or not (is_expected and any(n_nodes)), f"{feed} did not run"
