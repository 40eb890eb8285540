"""The command line. Only this package imports click."""

import gc


def main() -> None:
    # Imports make no garbage, and looking for it among them costs a tenth of a small fit.
    gc.disable()
    from purereg.cli.program import run

    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
    run()
