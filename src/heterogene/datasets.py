"""The first paper's two real cohorts, downloaded once and checked against their checksums.

They are kept in the user's cache folder, or in the one that `HETEROGENE_CACHE` names.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from heterogene.errors import InputError

__all__ = ["Dataset", "leukemia", "lymphoma"]

# `HETEROGENE_MIRROR` names another server with the same paths.
_SERVER = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class Dataset:
    """Log expression (samples by genes), and each sample's `diagnosis` in the original study."""

    expression: pd.DataFrame
    clinical: pd.DataFrame


def leukemia() -> Dataset:
    """Golub et al. (1999), as in the R package spikeslab: 72 samples, 3,571 genes."""
    table = _download(
        "cran/spikeslab/58da94ce8264c72b6a2a01a144599272797f4e77/data/leukemia.rda",
        "6a592b79224fa0f32fa03ea6d8b5434547020b7c0712ab4f7bf501eceedd2e26",
    )
    return _dataset(table.drop(columns="Y"), table["Y"], ["ALL", "AML"])


def lymphoma() -> Dataset:
    """Alizadeh et al. (2000), as in the R package spls: 62 samples, 4,026 genes."""
    parts = _download(
        "cran/spls/e3a2ab62ead4c84f78baf81bd3ecda4e70316961/data/lymphoma.RData",
        "932cc4efeb7fff81b96233eb2e8fd55dc00aa0ccf25c672a4b957dded3c889a8",
    )
    return _dataset(parts["x"], parts["y"], ["DLBCL", "FL", "CLL"])


def _dataset(values: Any, codes: Any, diagnoses: list[str]) -> Dataset:
    # The files name neither samples nor genes.
    n_samples, n_genes = values.shape
    samples = pd.Index([f"sample_{i + 1}" for i in range(n_samples)], name="sample")
    genes = pd.Index([f"gene_{j + 1}" for j in range(n_genes)], name="gene")
    return Dataset(
        pd.DataFrame(np.asarray(values, dtype=float), samples, genes),
        pd.DataFrame({"diagnosis": [diagnoses[int(code)] for code in codes]}, samples),
    )


def _download(path: str, sha256: str) -> Any:
    """The one R object in a pinned file."""
    import pooch
    import rdata
    from requests import RequestException

    url = f"{os.environ.get('HETEROGENE_MIRROR', _SERVER)}/{path}"
    cache = Path(os.environ.get("HETEROGENE_CACHE") or pooch.os_cache("heterogene"))
    name = path.rpartition("/")[2]
    pooch.get_logger().setLevel("WARNING")
    try:
        file = pooch.retrieve(
            url,
            known_hash=f"sha256:{sha256}",
            fname=name,
            path=cache,
            downloader=pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS),
        )
    except RequestException as error:
        raise InputError(
            f"Cannot download {url}. Check the network connection, or put the file in {cache}. "
            "`heterogene demo` with no name works offline."
        ) from error
    except ValueError as error:
        raise InputError(f"{url} is not the expected file: its checksum differs.") from error
    except OSError as error:
        raise InputError(
            f"Cannot write in {cache}. Name another folder in HETEROGENE_CACHE."
        ) from error
    (content,) = rdata.read_rda(file, default_encoding="ascii").values()
    return content
