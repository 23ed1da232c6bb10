"""The `w2v` command. It stands outside the package, so that it starts without NumPy."""

import ctypes
import os
import signal
import sys
from importlib.util import find_spec


def main() -> int:
    package = find_spec("w2v")
    if not package or not package.origin:
        raise ModuleNotFoundError("the package w2v is not installed")
    command = ctypes.CDLL(os.path.join(os.path.dirname(package.origin), "libw2v-command.so"))
    if duckdb := find_spec("_duckdb"):  # the extra "parquet"
        command.w2v_offer_duckdb(os.fsencode(duckdb.origin or ""))
    # Python's own handler would wait for the command to return.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    argv = (ctypes.c_char_p * (len(sys.argv) + 1))(*map(os.fsencode, sys.argv))
    return int(command.main(len(sys.argv), argv))
