"""One table in every way that SciPy can store it."""

import warnings

import numpy as np
from scipy import sparse

LAYOUTS = ["csr", "csc", "coo", "bsr", "lil", "dok", "dia", "csr int64", "csc int64", "csr matrix"]


def thinned(rng, X):
    """X with zeros in it: each column keeps from a twentieth of its values to all of them."""
    return np.where(rng.random(X.shape) < rng.choice([0.05, 0.3, 0.7, 1], X.shape[1]), X, 0.0)


def stored_as(layout, X, rng):
    """With stored zeros, entries in two parts and unsorted indices, where the format has them."""
    name, _, variant = layout.partition(" ")
    rows, columns = np.nonzero((X != 0) | (rng.random(X.shape) < 0.1))
    values, again = X[rows, columns], np.flatnonzero(rng.random(len(rows)) < 0.3)
    values[again] -= 2
    rows, columns = np.append(rows, rows[again]), np.append(columns, columns[again])
    values = np.append(values, np.full(len(again), 2.0))
    if name not in ("csr", "csc"):
        with warnings.catch_warnings(action="ignore", category=sparse.SparseEfficiencyWarning):
            return sparse.coo_array((values, (rows, columns)), X.shape).asformat(name)
    lines, indices = (rows, columns) if name == "csr" else (columns, rows)
    order = np.lexsort([rng.random(len(lines)), lines])
    indptr = np.searchsorted(lines[order], np.arange(X.shape[name == "csc"] + 1))
    kind = getattr(sparse, f"{name}_{'matrix' if variant == 'matrix' else 'array'}")
    matrix = kind((values[order], indices[order], indptr), X.shape)
    width = np.int64 if variant == "int64" else np.int32
    matrix.indices, matrix.indptr = matrix.indices.astype(width), matrix.indptr.astype(width)
    return matrix
