#include "base/compress.h"

#include "base/codec.h"
#include "base/memory.h"
#include "base/strings.h"

#include <bzlib.h>
#include <errno.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <string.h>
#include <strings.h>
#include <zstd.h>

typedef struct encoder encoder;

/* A step is complete once it has written the end, which it does only for the last flow. */
typedef struct {
    const char *extension;
    bool (*start)(encoder *e);
    w2v_codec_result (*step)(encoder *e, w2v_flow *flow);
} encoding;

struct encoder {
    const encoding *encoding;
    FILE *file;
    struct isal_zstream gzip;
    uint8_t gzip_memory[ISAL_DEF_LVL3_DEFAULT];
    bz_stream bzip2;
    lzma_stream xz;
    ZSTD_CCtx *zstd;
    char out[1 << 17];
};

/* The three libraries name a stream's fields alike. */
#define FLOW_THROUGH(stream, flow, call)                                                           \
    do {                                                                                           \
        (stream).next_in = (void *)(flow)->in;                                                     \
        (stream).avail_in = (unsigned)(flow)->in_size;                                             \
        (stream).next_out = (void *)(flow)->out;                                                   \
        (stream).avail_out = (unsigned)(flow)->out_size;                                           \
        (call);                                                                                    \
        (flow)->in_size = (stream).avail_in;                                                       \
        (flow)->out_size = (stream).avail_out;                                                     \
    } while (0)

static w2v_codec_result result_of(bool failed, bool ended) {
    return failed ? W2V_CODEC_INVALID : ended ? W2V_CODEC_COMPLETE : W2V_CODEC_MORE;
}

static bool gzip_start(encoder *e) {
    isal_deflate_init(&e->gzip);
    e->gzip.gzip_flag = IGZIP_GZIP;
    e->gzip.level = 3;
    e->gzip.level_buf = e->gzip_memory;
    e->gzip.level_buf_size = sizeof e->gzip_memory;
    return true;
}

static w2v_codec_result gzip_step(encoder *e, w2v_flow *flow) {
    int result;
    e->gzip.end_of_stream = flow->last;
    FLOW_THROUGH(e->gzip, flow, result = isal_deflate(&e->gzip));
    return result_of(result != COMP_OK, e->gzip.internal_state.state == ZSTATE_END);
}

static bool bzip2_start(encoder *e) { return BZ2_bzCompressInit(&e->bzip2, 9, 0, 0) == BZ_OK; }

static w2v_codec_result bzip2_step(encoder *e, w2v_flow *flow) {
    int result;
    FLOW_THROUGH(e->bzip2, flow,
                 result = BZ2_bzCompress(&e->bzip2, flow->last ? BZ_FINISH : BZ_RUN));
    return result_of(result < 0, result == BZ_STREAM_END);
}

static bool xz_start(encoder *e) {
    return lzma_easy_encoder(&e->xz, 1, LZMA_CHECK_CRC64) == LZMA_OK;
}

static w2v_codec_result xz_step(encoder *e, w2v_flow *flow) {
    lzma_ret result;
    FLOW_THROUGH(e->xz, flow, result = lzma_code(&e->xz, flow->last ? LZMA_FINISH : LZMA_RUN));
    return result_of(result != LZMA_OK && result != LZMA_STREAM_END, result == LZMA_STREAM_END);
}

static bool zstd_start(encoder *e) {
    e->zstd = ZSTD_createCCtx();
    return e->zstd && !ZSTD_isError(ZSTD_CCtx_setParameter(e->zstd, ZSTD_c_checksumFlag, 1));
}

static w2v_codec_result zstd_step(encoder *e, w2v_flow *flow) {
    ZSTD_inBuffer in = {flow->in, flow->in_size, 0};
    ZSTD_outBuffer out = {flow->out, flow->out_size, 0};
    size_t left =
        ZSTD_compressStream2(e->zstd, &out, &in, flow->last ? ZSTD_e_end : ZSTD_e_continue);
    flow->in_size -= in.pos;
    flow->out_size -= out.pos;
    return result_of(ZSTD_isError(left), flow->last && left == 0);
}

static const encoding *encoding_of(const char *path) {
    static const encoding encodings[] = {{".gz", gzip_start, gzip_step},
                                         {".bz2", bzip2_start, bzip2_step},
                                         {".xz", xz_start, xz_step},
                                         {".zst", zstd_start, zstd_step}};
    for (size_t i = 0; i < W2V_COUNT(encodings); i++)
        if (w2v_has_extension(path, encodings[i].extension)) return &encodings[i];
    return nullptr;
}

size_t w2v_uncompressed_name_size(const char *path) {
    return strlen(path) - (encoding_of(path) ? strlen(encoding_of(path)->extension) : 0);
}

bool w2v_is_named_as(const char *path, const char *extension) {
    size_t size = w2v_uncompressed_name_size(path), length = strlen(extension);
    return size >= length && strncasecmp(path + size - length, extension, length) == 0;
}

/* Sets errno on failure. */
static bool encode(encoder *e, const char *data, size_t size, bool last) {
    constexpr int MOST_AT_ONCE = 1 << 30;
    for (w2v_codec_result result = W2V_CODEC_MORE;
         last ? result != W2V_CODEC_COMPLETE : size > 0;) {
        size_t offered = W2V_MIN(size, (size_t)MOST_AT_ONCE);
        w2v_flow flow = {(char *)data, e->out, offered, sizeof e->out, last};
        result = e->encoding->step(e, &flow);
        if (result == W2V_CODEC_INVALID) return errno = ENOMEM, false;
        data += offered - flow.in_size;
        size -= offered - flow.in_size;
        size_t made = sizeof e->out - flow.out_size;
        if (fwrite(e->out, 1, made, e->file) != made) return false;
    }
    return true;
}

static ssize_t write_stream(void *state, const char *data, size_t size) {
    return encode(state, data, size, false) ? (ssize_t)size : 0;
}

static void destroy(encoder *e) {
    BZ2_bzCompressEnd(&e->bzip2);
    lzma_end(&e->xz);
    ZSTD_freeCCtx(e->zstd);
    free(e);
}

static int close_stream(void *state) {
    bool written = encode(state, "", 0, true);
    destroy(state);
    return written ? 0 : EOF;
}

FILE *w2v_compress_into(FILE *file, const char *path) {
    encoder *e = calloc(1, sizeof *e);
    if (!e) return nullptr;
    e->encoding = encoding_of(path);
    e->file = file;
    const cookie_io_functions_t functions = {.write = write_stream, .close = close_stream};
    FILE *stream = e->encoding->start(e) ? fopencookie(e, "w", functions) : nullptr;
    if (!stream) destroy(e);
    return stream;
}
