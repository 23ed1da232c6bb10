"""A progress bar, for terminals and notebooks."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ._library import Watch, lib


class _Bar:
    def __init__(self) -> None:
        from tqdm import tqdm

        layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left{postfix}"
        self.bar = tqdm(total=1, bar_format=layout, desc="reading", smoothing=0, miniters=0)
        self._trains = False

    def show(self, progress: Any) -> None:
        if progress.event == lib.W2V_EVENT_NOTE:
            return
        if progress.event != lib.W2V_EVENT_READING:
            if not self._trains:
                self._trains = True
                self.bar.reset()
            rate = progress.words / max(progress.seconds, 1e-9) / 1e6
            self.bar.set_description_str(f"epoch {progress.epoch}/{progress.epochs}", False)
            self.bar.set_postfix_str(f"loss {progress.loss:.4f}, {rate:.1f}M words/s", False)
        self.bar.update(min(max(progress.fraction, 0), 1) - self.bar.n)


@contextmanager
def showing_progress(quiet: bool | None) -> Iterator[Any]:
    """Give a monitor. With None, the bar is shown only where somebody can watch it."""
    if quiet is None:
        quiet = not ("ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty()))
    bar = None if quiet else _Bar()
    try:
        with Watch(bar.show if bar else None).monitor() as monitor:
            yield monitor
    finally:
        if bar:
            bar.bar.close()
