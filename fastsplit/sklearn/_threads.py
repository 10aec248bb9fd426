"""What `n_jobs` means to the estimators: the same as to scikit-learn's forests."""

from joblib.parallel import get_active_backend

from .._engine.threads import count_threads


def threads_for(n_jobs: int | None) -> int:
    """joblib's default backend counts processes, of which a daemon may start none."""
    if n_jobs is None:
        n_jobs = get_active_backend()[1]  # `joblib.parallel_config` may have set it.
    if n_jobs in (None, 1):
        return 1
    return count_threads(get_active_backend(require="sharedmem")[0].effective_n_jobs(n_jobs))
