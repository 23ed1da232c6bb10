"""As the command does, lose no file that holds more than an output would, or something else."""

import os

from ._library import FilePath, check, encode_path, ffi, lib


def guard(path: FilePath | None, *kinds: int) -> None:
    """The output may replace an empty file, or one of these kinds."""
    if path is None:
        return
    name = encode_path(path)
    os.stat(os.path.dirname(name))
    if (
        os.path.isfile(path)
        and os.path.getsize(path) > 0
        and lib.w2v_file_kind_of(name) not in kinds
    ):
        raise FileExistsError(f"{path} holds what this output would lose; pass force=True")


def guard_vectors(path: FilePath, format_name: str | None) -> None:
    plan = ffi.new("w2v_save_plan *")
    name = format_name.encode() if format_name else ffi.NULL
    check(lib.w2v_plan_save(encode_path(path), name, ffi.NULL, plan))
    guard(path, lib.W2V_FILE_VECTORS, *[lib.W2V_FILE_MODEL] * plan.holds_model)
    if (
        (words := ffi.string(plan.words_path))
        and os.path.exists(words)
        and not os.path.exists(path)
    ):
        raise FileExistsError(f"{os.fsdecode(words)} would be lost; pass force=True")
