"""The suites by name. Each takes a `Scale` and yields `Job`s."""

from bench.suites import cases, project, resources, tables

SUITES = {
    "forests": tables.forests,
    "peers": tables.peer_forests,
    "trees": tables.trees,
    "extra_trees": tables.extra_trees,
    "isolation": tables.isolation_forests,
    "boosting": tables.boosting,
    "lightgbm": tables.leafwise_boosting,
    "held_out": tables.held_out,
    "project": project.jobs,
    "cases": cases.fits,
    "pruning": cases.pruning,
    "splits": cases.splits,
    "threads": resources.threads,
    "gil": resources.gil,
    "memory": resources.memory,
}
