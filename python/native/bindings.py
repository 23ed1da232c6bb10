"""usage: bindings.py INCLUDE_FOLDER OUTPUT.c

Writes the module w2v._c, which binds all that the public headers declare.
"""

import re
import sys
from pathlib import Path

import cffi

HEADERS = ["base", "settings", "corpus", "model", "train", "query", "analysis", "machine"]

include, output = sys.argv[1:]
text = "".join(Path(include, "w2v", f"{name}.h").read_text() for name in HEADERS)
text = re.sub(r"/\*.*?\*/|\\\n", " ", text, flags=re.DOTALL)
builder = cffi.FFI()
builder.cdef(re.sub(r"^(#.*|W2V_BEGIN|W2V_END)$", "", text, flags=re.MULTILINE))
builder.cdef("void free(void *); static const uint32_t W2V_END_OF_LINE;")
builder.set_source("w2v._c", "#include <w2v.h>")
builder.emit_c_code(output)
