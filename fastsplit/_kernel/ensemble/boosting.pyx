"""The passes over all rows that a round of boosting makes besides growing its tree."""
from libc.math cimport fabs
from libc.stdint cimport int32_t

from ..base.platform cimport vectorised

import numpy as np


def logistic_residuals(
    const double[::1] labels, const double[::1] scores, const double[::1] decays, double[::1] out
):
    """label - expit(score), given decays = exp(-abs(score))."""
    with nogil:
        fill_residuals(&labels[0], &scores[0], &decays[0], &out[0], out.shape[0])


cdef vectorised fill_residuals(
    const double* labels, const double* scores, const double* decays, double* out, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t i
    cdef double unlikely
    for i in range(n):
        unlikely = decays[i] / (1 + decays[i])
        out[i] = labels[i] - 1 + unlikely if scores[i] > 0 else labels[i] - unlikely


def add_hinges(const double[::1] labels, const double[::1] scores, double[::1] losses):
    """Turn log1p(exp(-abs(score))) into the log loss."""
    with nogil:
        fill_hinges(&labels[0], &scores[0], &losses[0], losses.shape[0])


cdef vectorised fill_hinges(
    const double* labels, const double* scores, double* losses, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        losses[i] += (scores[i] + fabs(scores[i])) / 2 - labels[i] * scores[i]


def sum_log_loss_derivatives(
    const int32_t[::1] leaves, const double[::1] residuals, const double[::1] weights,
    Py_ssize_t n_nodes,
):
    """By node: the total residual, and the total curvature. `weights` may be None."""
    # Four copies, so that neighbouring rows in one leaf do not wait for each other.
    sums = np.zeros((4, n_nodes, 2))
    cdef double[:, :, ::1] view = sums
    cdef bint weighted = weights is not None
    cdef double residual, weight = 1
    cdef Py_ssize_t i
    with nogil:
        for i in range(leaves.shape[0]):
            if weighted:
                weight = weights[i]
            residual = residuals[i]
            view[i & 3, leaves[i], 0] += weight * residual
            view[i & 3, leaves[i], 1] += weight * fabs(residual) * (1 - fabs(residual))
    return sums.sum(axis=0).T


def add_steps(const int32_t[::1] leaves, const double[::1] steps, double[:] scores):
    cdef Py_ssize_t i
    with nogil:
        for i in range(leaves.shape[0]):
            scores[i] += steps[leaves[i]]
