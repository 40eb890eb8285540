"""Run purereg beside its peers, check that the answers agree, and print the ratios.

python benchmarks/run.py [GROUP ...]
"""

import os
import sys
import tempfile
from pathlib import Path

# These pin OpenBLAS to an old processor's kernels, which would slow the peers.
for _name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(_name, None)
# An installed package has its bytecode, and so should a checkout.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import limits  # noqa: E402
import on_arrays  # noqa: E402
import on_backends  # noqa: E402
import on_families  # noqa: E402
import on_features  # noqa: E402
import on_files  # noqa: E402
import on_groups  # noqa: E402
import on_panels  # noqa: E402
import on_scale  # noqa: E402
import on_wide  # noqa: E402
from harness import heading  # noqa: E402

RATIOS = [
    *(on_files.files, on_files.file_predictions),
    *(on_arrays.shapes, on_arrays.layouts, on_arrays.precision, on_arrays.descent),
    *(on_features.logistic, on_features.wide_logistic, on_features.penalties, on_features.formulas),
    *(on_features.small_frames, on_features.many_levels, on_features.applying),
    *(on_families.families, on_families.effects),
    on_groups.groups,
    *(on_wide.wide_lasso, on_wide.wide_ridge, on_wide.wide_families, on_wide.many_columns),
    *(on_panels.absorbed_effects, on_panels.large_categories),
]
OTHERS = [
    on_backends.every_backend,
    on_scale.growth,
    on_scale.cores,
    on_scale.layouts_agree,
    on_scale.compilation,
    limits.hardware,
]


def main(names):
    groups = {group.__name__: group for group in RATIOS + OTHERS}
    if set(names) - set(groups):
        raise SystemExit(f"The groups are: {' '.join(groups)}")
    chosen = [group for name, group in groups.items() if name in names or not names]
    if chosen[0] in RATIOS:
        heading("workload", "purereg", "fastest peer", "ratio", "target")
    with tempfile.TemporaryDirectory() as folder:
        for group in chosen:
            group(Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
