"""The process that draws for a `Studio`. It ends with its input, so it never outlives the one that started it."""

import gc
import pickle
import sys
from contextlib import suppress


def main() -> None:
    orders, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    gc.disable()
    import lungsig.report.plots  # noqa: F401

    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    files = None
    while True:
        pickle.dump(files, answers)
        answers.flush()
        draw, files = pickle.load(orders), None
        # Given no files, the studio draws the figure itself, and meets the error there.
        with suppress(Exception):
            files = draw()


if __name__ == "__main__":
    with suppress(EOFError):
        main()
