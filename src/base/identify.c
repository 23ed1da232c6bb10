#include "base/identify.h"

#include "base/memory.h"

#include <string.h>

#define MAGIC(literal) {literal, sizeof(literal) - 1}
#define PICKLE                                                                                     \
    "a Python pickle; if gensim saved it, load it with Python's w2v.Word2Vec.load or "             \
    "w2v.KeyedVectors.load, and save it again"
#define ARROW                                                                                      \
    "an Arrow or Feather file; give it to Python's w2v.train as a table, or save it as Parquet"

static const struct {
    w2v_text magic;
    const char *what;
    size_t offset;
} kinds[] = {
    {MAGIC("{\"__metadata__\""), "a safetensors file, such as a model", 8},
    {MAGIC("\xba\x16\x4f\x2f"), "a fastText model"},
    {MAGIC("\x93NUMPY"), "a NumPy array"},
    {MAGIC("\x80\x02"), PICKLE},
    {MAGIC("\x80\x03"), PICKLE},
    {MAGIC("\x80\x04"), PICKLE},
    {MAGIC("\x80\x05"), PICKLE},
    {MAGIC(W2V_PARQUET_MAGIC), "a Parquet file, which can only be a corpus; save it as text"},
    {MAGIC("ARROW1"), ARROW},
    {MAGIC("\xff\xff\xff\xff"), ARROW},
    {MAGIC("PK\x03\x04"),
     "a zip archive; unpack it with unzip, or if it is a spreadsheet, save it as CSV"},
    {MAGIC("\xd0\xcf\x11\xe0"), "an Excel or Word file; save it as CSV or text"},
    {MAGIC("ustar\0"), "a tar archive; unpack it", 257},
    {MAGIC("ustar  \0"), "a tar archive; unpack it", 257},
    {MAGIC("7z\xbc\xaf"), "a 7-Zip archive; unpack it"},
    {MAGIC("Rar!\x1a"), "a RAR archive; unpack it"},
    {MAGIC("\x04\x22\x4d\x18"), "compressed by LZ4; unpack it"},
    {MAGIC("%PDF-1."), "a PDF document; extract its text"},
    {MAGIC("\x89HDF"), "an HDF5 file; export it as text"},
    {MAGIC("SQLite format 3\0"), "an SQLite database; export the table as CSV"},
};

static bool has_at(w2v_text head, size_t offset, w2v_text magic) {
    return head.size >= offset + magic.size &&
           memcmp(head.text + offset, magic.text, magic.size) == 0;
}

/* Without a byte order mark, wide text shows by the zeros that pad its ASCII. */
static bool is_wide_text(w2v_text head) {
    if (has_at(head, 0, (w2v_text)MAGIC("\xff\xfe")) ||
        has_at(head, 0, (w2v_text)MAGIC("\xfe\xff")))
        return true;
    size_t zeros[2] = {}, pairs = head.size / 2;
    for (size_t at = 0; at < 2 * pairs; at++) zeros[at % 2] += head.text[at] == '\0';
    return W2V_MIN(zeros[0], zeros[1]) == 0 && 2 * (zeros[0] + zeros[1]) > pairs;
}

w2v_status w2v_need_text(const char *name, w2v_text head, const char *advice) {
    for (size_t i = 0; i < W2V_COUNT(kinds); i++)
        if (has_at(head, kinds[i].offset, kinds[i].magic))
            return W2V_BAD_DATA("%s is %s", name, kinds[i].what);
    if (has_at(head, 0, (w2v_text)MAGIC("\xff\xfe\0\0")))
        return W2V_BAD_DATA("%s is UTF-32 text; save it as UTF-8", name);
    if (is_wide_text(head)) return W2V_BAD_DATA("%s is UTF-16 text; %s", name, advice);
    return memchr(head.text, '\0', head.size)
               ? W2V_BAD_DATA(
                     "%s holds NUL bytes, so it is not text, and it is of no kind that w2v knows",
                     name)
               : w2v_ok();
}
