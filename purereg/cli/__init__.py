"""The command line. Only this package imports click."""

import gc


def main() -> None:
    # A run makes few cycles, and looking for them among its imports costs a tenth of a small fit.
    gc.set_threshold(100_000)
    try:
        from purereg.cli.program import run
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    run()
