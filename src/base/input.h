/* Buffered reading of a file or "-", decompressed and converted to UTF-8 on the way. */
#ifndef W2V_BASE_INPUT_H
#define W2V_BASE_INPUT_H

#include "base/memory.h"

/* Bytes that the input owns, valid until the next call on it. */
typedef struct {
    char *data;
    size_t size;
} w2v_span;

/* Text in `encoding`: an iconv name, "bytes", or NULL for UTF-8. UTF-16 read as UTF-8 is refused,
 * and the message ends on `advice`. */
w2v_status w2v_input_create_text(const char *path, const char *encoding, const char *advice,
                                 w2v_input **out);

/* That check alone, for an input that was created with no `advice`. */
w2v_status w2v_input_need_text(w2v_input *input, const char *advice);

/* As opposed to a pipe, or what a decoder gives. */
bool w2v_input_is_plain_file(const w2v_input *input);

/* For messages. */
const char *w2v_input_name(const w2v_input *input);
size_t w2v_input_line_number(const w2v_input *input);

/* Bytes taken from the file so far, before decompression. */
uint64_t w2v_input_file_offset(const w2v_input *input);

/* Shows at least `wanted` bytes, fewer only at the end, without consuming them. */
w2v_status w2v_input_peek(w2v_input *input, size_t wanted, w2v_span *out);
void w2v_input_skip(w2v_input *input, size_t size);

/* Passes over up to `size` bytes, without reading them if it can. */
w2v_status w2v_input_advance(w2v_input *input, uint64_t size);

/* A stretch of an input. One thread at a time claims its place, and any number then fill theirs at
 * once. That is where a plain file is read, and where zstd's frames are decoded. Zero it first. */
typedef struct {
    w2v_region bytes;
    bool is_last;
    /* What the claim has left to do: to read at most so many bytes from `offset`, or `frames`. */
    size_t bytes_to_fill;
    uint64_t offset;
    w2v_region frames;
} w2v_block;

/* The block will have about `wanted` bytes, or as many as one frame holds. */
w2v_status w2v_input_claim(w2v_input *input, size_t wanted, w2v_block *block);
w2v_status w2v_input_fill(const w2v_input *input, w2v_block *block);
void w2v_block_free(w2v_block *block);

/* The next line that is not blank, NUL-terminated and without trailing white space.
 * LF, CRLF and CR end a line. `data` is NULL at the end. */
w2v_status w2v_input_line(w2v_input *input, w2v_span *line);

/* Whether the last line has been read, and has stopped in what may be the middle of a word. */
bool w2v_input_lacks_line_end(const w2v_input *input);

/* All that remains. With `maps` a plain file is mapped, and not copied. */
w2v_status w2v_input_rest(w2v_input *input, bool maps, w2v_region *out);

/* Whether `encoding` is one that w2v_input_create_text takes. */
w2v_status w2v_encoding_check(const char *encoding);
bool w2v_encoding_is_bytes(const char *encoding);

#endif
