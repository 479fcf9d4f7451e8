"""Time one tool on one input, in a process of its own, so that the peak memory is its own too."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import heterogene
from benchmarks.cohorts import expression_path
from benchmarks.runner import Row
from benchmarks.speed.inputs import Input, load
from benchmarks.speed.peers import PYHUGE, R_PROGRAMS

COMMAND = Path(sys.executable).with_name("heterogene")
ESTIMATORS = {
    "HierarchicalGGM": {},
    "HierarchicalGGM published": {"method": "published"},
    "SubtypeFinder": {},
    "BiRClust": {},
    "BiRClust stability": {"tuning": "stability"},
    "SparseKMeans": {},
}


def fastest(work: Callable[[], Any], at_least: int = 2) -> tuple[float, Any]:
    """The shortest of up to five runs, or of as many as fit in five seconds, and the answer.

    Our first run also loads or compiles the kernels, so we always get a second.
    """
    times: list[float] = []
    while len(times) < at_least or (len(times) < 5 and sum(times) < 5):
        began = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - began)
    return min(times), answer


def _scored(seconds: float, labels: Any, given: Input) -> Row:
    answer = f"K = {len(np.unique(labels))}, ARI {adjusted_rand_score(given.labels, labels):.2f}"
    return {"seconds": seconds, "answer": answer}


def _clustering(work: Callable[[], Any], given: Input, at_least: int) -> Row:
    row = _scored(*fastest(work, at_least), given)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return row | {"peak": peak * (1 if sys.platform == "darwin" else 1024), "size": given.X.nbytes}


def _estimator(tool: str, given: Input) -> Row:
    told = {"n_clusters": int(given.labels.max()) + 1} if tool == "SparseKMeans" else {}
    estimator = getattr(heterogene, tool.split()[0])(n_jobs=-1, **told, **ESTIMATORS[tool])
    return _clustering(lambda: estimator.fit(given.X).labels_, given, at_least=2)


def _best_mixture(X: Any) -> Any:
    fits = (GaussianMixture(k, random_state=0).fit(X) for k in range(1, 9))
    return min(fits, key=lambda fit: fit.bic(X)).predict(X)


def _in_r(tool: str, given: Input, rscript: str, folder: Path) -> Row:
    np.savetxt(folder / "X.txt", given.X)
    (folder / "peer.R").write_text(f"""
        suppressMessages(library({tool}))
        X <- as.matrix(read.table("X.txt")); K <- {given.labels.max() + 1}; set.seed(1)
        seconds <- system.time({{ {R_PROGRAMS[tool]} }})[["elapsed"]]
        write(c(seconds, labels), "answer.txt", ncolumns = 1)
    """)
    subprocess.run([rscript, "peer.R"], cwd=folder, check=True)
    seconds, *labels = np.loadtxt(folder / "answer.txt")
    return _scored(seconds, np.array(labels, dtype=int), given)


def _graphical_lasso(tool: str, given: Input) -> Row:
    # pyhuge penalises the diagonal too, which is the same as adding the penalty to it.
    alpha, off_diagonal = given.penalty, 1 - np.eye(len(given.X))
    S = given.X + alpha * np.eye(len(given.X))
    if tool == "pyhuge":
        sys.path.append(str(PYHUGE))
        from pyhuge import huge_glasso

        seconds, fit = fastest(lambda: huge_glasso(given.X, lambda_=[alpha], verbose=False))
        precision = fit.icov[0]
    else:
        seconds, fit = fastest(lambda: heterogene.graphical_lasso(S, alpha))
        precision = fit.precision
    gap, bound = np.linalg.inv(precision) - S, alpha * off_diagonal
    excess = np.where(precision != 0, abs(gap - bound * np.sign(precision)), abs(gap) - bound)
    return {"seconds": seconds, "answer": f"residual {excess.max():.0e}"}


def _command(tool: str, folder: Path) -> Row:
    def call(*arguments: Any, **environment: str) -> None:
        subprocess.run(
            [COMMAND, *arguments],
            cwd=folder,
            env=os.environ | environment,
            stdout=subprocess.DEVNULL,
            check=True,
        )

    leukemia = expression_path("leukemia").resolve()
    run = partial(call, "run", leukemia, "--out", "result", "--force", "--quiet")
    match tool:
        case "heterogene --help":
            work = partial(call, "--help")
        case "heterogene run":
            work = run
        case "heterogene run, first time":
            return {
                "seconds": fastest(lambda: run(NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder)), 1)[0]
            }
        case "heterogene predict":
            run()
            work = partial(call, "predict", "result", leukemia, "--out", "new.tsv", "--force")
    return {"seconds": fastest(work)[0]}


def _feature(tool: str, cohort: Any) -> Row:
    from heterogene.clinical import compare_clinical

    analyze = partial(heterogene.analyze, cohort.expression, cohort.clinical, cohort.pathway)
    if tool == "analyze":
        return {"seconds": fastest(analyze)[0]}
    result = analyze()
    features = {
        "predict": lambda: result.predict(cohort.expression),
        "clinical tests": lambda: compare_clinical(result.subtypes, result.annotations),
        "report": result.report,
    }
    return {"seconds": fastest(features[tool])[0]}


def measure(tool: str, data: str, shrink: int, rscript: str, folder: Path) -> Row:
    if tool.startswith("heterogene "):
        return _command(tool, folder)
    given = load(data, shrink)
    if tool in ESTIMATORS:
        return _estimator(tool, given)
    if tool in R_PROGRAMS:
        return _in_r(tool, given, rscript, folder)
    match tool:
        case "graphical_lasso" | "pyhuge":
            return _graphical_lasso(tool, given)
        case "KMeans":
            kmeans = KMeans(8, n_init=10, random_state=0)
            return _clustering(lambda: kmeans.fit_predict(given.X), given, at_least=1)
        case "GaussianMixture":
            return _clustering(lambda: _best_mixture(given.X), given, at_least=1)
        case "selection_frequency":
            from heterogene.clustering import BiRClust, selection_frequency

            work = partial(selection_frequency, BiRClust(), given.X, 100 // shrink, n_jobs=-1)
            return {"seconds": fastest(work)[0]}
    return _feature(tool, given.X)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        row = measure(**json.loads(sys.argv[1]), folder=Path(scratch))
    print(json.dumps(row))
