"""The peers that are not among heterogene's dependencies. They are GPL, and live in `.peers/`."""

import shutil
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parents[1] / ".peers"
PYHUGE = FOLDER / "pyhuge"

# Each finds `labels` for the matrix X, which has K classes.
R_PROGRAMS = {
    "mclust": "labels <- Mclust(X, G = 1:8, verbose = FALSE)$classification",
    "sparcl": """
        bound <- KMeansSparseCluster.permute(X, K, silent = TRUE)$bestw
        labels <- KMeansSparseCluster(X, K, wbounds = bound, silent = TRUE)[[1]]$Cs
    """,
}


def install_r() -> Path:
    """The Rscript of an R with mclust and sparcl, from conda-forge."""
    rscript = FOLDER / "r" / "bin" / "Rscript"
    if not rscript.exists():
        if not shutil.which("micromamba"):
            sys.exit("Install micromamba, or name an R that has mclust and sparcl with --rscript.")
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", FOLDER / "r"]
        packages = ["r-base=4.5", "r-mclust", "r-sparcl"]
        subprocess.run([*create, "--channel", "conda-forge", *packages], check=True)
    return rscript


def install_pyhuge() -> None:
    """Without its dependencies, so that it runs on the same NumPy and SciPy as we do."""
    if not (PYHUGE / "pyhuge").exists():
        install = [sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable]
        subprocess.run([*install, "--no-deps", "--target", PYHUGE, "pyhuge==2.0.1"], check=True)
