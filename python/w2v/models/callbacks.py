"""Hooks into training."""

from typing import Any


class CallbackAny2Vec:
    """Override any of these, and pass an instance in `callbacks`. Each gets the model."""

    def on_train_begin(self, model: Any) -> None:
        pass

    def on_epoch_begin(self, model: Any) -> None:
        pass

    def on_epoch_end(self, model: Any) -> None:
        pass

    def on_train_end(self, model: Any) -> None:
        pass
