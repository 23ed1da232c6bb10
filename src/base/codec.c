#include "base/codec.h"

#include <bzlib.h>
#include <errno.h>
#include <iconv.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#define ZSTD_STATIC_LINKING_ONLY /* for ZSTD_decompressBound */
#include <zstd.h>

/* ISA-L can read a member's header by itself, but only one that arrives in one piece. */
typedef struct {
    struct inflate_state inflater;
    struct isal_gzip_header header;
    bool in_header;
} gzip_stream;

static void start_member(gzip_stream *stream) {
    isal_inflate_init(&stream->inflater);
    stream->header = (struct isal_gzip_header){};
    stream->in_header = true;
}

static void *gzip_create(const char *) {
    gzip_stream *stream = calloc(1, sizeof *stream);
    if (stream) start_member(stream);
    return stream;
}

static w2v_codec_result gzip_step(void *state, w2v_flow *flow) {
    gzip_stream *stream = state;
    struct inflate_state *inflater = &stream->inflater;
    inflater->next_in = (uint8_t *)flow->in;
    inflater->avail_in = (uint32_t)flow->in_size;
    inflater->next_out = (uint8_t *)flow->out;
    inflater->avail_out = (uint32_t)flow->out_size;
    int result = stream->in_header ? isal_read_gzip_header(inflater, &stream->header)
                                   : isal_inflate(inflater);
    flow->in_size = inflater->avail_in;
    flow->out_size = inflater->avail_out;
    if (result < 0) return W2V_CODEC_INVALID;
    if (stream->in_header && result == ISAL_DECOMP_OK) {
        stream->in_header = false;
        inflater->crc_flag = ISAL_GZIP_NO_HDR_VER;
    }
    if (inflater->block_state != ISAL_BLOCK_FINISH) return W2V_CODEC_MORE;
    start_member(stream);
    return W2V_CODEC_COMPLETE;
}

static void *bzip2_create(const char *) {
    bz_stream *stream = calloc(1, sizeof *stream);
    if (stream && BZ2_bzDecompressInit(stream, 0, 0) == BZ_OK) return stream;
    free(stream);
    return nullptr;
}

static w2v_codec_result bzip2_step(void *state, w2v_flow *flow) {
    bz_stream *stream = state;
    stream->next_in = flow->in;
    stream->avail_in = (unsigned)flow->in_size;
    stream->next_out = flow->out;
    stream->avail_out = (unsigned)flow->out_size;
    int result = BZ2_bzDecompress(stream);
    flow->in_size = stream->avail_in;
    flow->out_size = stream->avail_out;
    if (result != BZ_STREAM_END) return result == BZ_OK ? W2V_CODEC_MORE : W2V_CODEC_INVALID;
    BZ2_bzDecompressEnd(stream);
    return BZ2_bzDecompressInit(stream, 0, 0) == BZ_OK ? W2V_CODEC_COMPLETE : W2V_CODEC_INVALID;
}

static void bzip2_destroy(void *state) {
    BZ2_bzDecompressEnd(state);
    free(state);
}

static void *xz_create(const char *) {
    lzma_stream *stream = calloc(1, sizeof *stream);
    if (stream && lzma_stream_decoder(stream, UINT64_MAX, LZMA_CONCATENATED) == LZMA_OK)
        return stream;
    free(stream);
    return nullptr;
}

static w2v_codec_result xz_step(void *state, w2v_flow *flow) {
    lzma_stream *stream = state;
    stream->next_in = (const uint8_t *)flow->in;
    stream->avail_in = flow->in_size;
    stream->next_out = (uint8_t *)flow->out;
    stream->avail_out = flow->out_size;
    lzma_ret result = lzma_code(stream, flow->last ? LZMA_FINISH : LZMA_RUN);
    flow->in_size = stream->avail_in;
    flow->out_size = stream->avail_out;
    if (result == LZMA_STREAM_END) return W2V_CODEC_COMPLETE;
    return result == LZMA_OK || result == LZMA_BUF_ERROR ? W2V_CODEC_MORE : W2V_CODEC_INVALID;
}

static void xz_destroy(void *state) {
    lzma_end(state);
    free(state);
}

static void *zstd_create(const char *) {
    ZSTD_DCtx *context = ZSTD_createDCtx();
    /* Large text dumps are often packed with `zstd --long=31`. */
    if (context) ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, 31);
    return context;
}

static w2v_codec_result zstd_step(void *state, w2v_flow *flow) {
    ZSTD_inBuffer in = {flow->in, flow->in_size, 0};
    ZSTD_outBuffer out = {flow->out, flow->out_size, 0};
    size_t result = ZSTD_decompressStream(state, &out, &in);
    flow->in_size -= in.pos;
    flow->out_size -= out.pos;
    if (ZSTD_isError(result)) return W2V_CODEC_INVALID;
    return result == 0 ? W2V_CODEC_COMPLETE : W2V_CODEC_MORE;
}

static void zstd_destroy(void *state) { ZSTD_freeDCtx(state); }

static w2v_frame zstd_measure(const char *in, size_t in_size) {
    size_t size = ZSTD_findFrameCompressedSize(in, in_size);
    return ZSTD_isError(size) ? (w2v_frame){} : (w2v_frame){size, ZSTD_decompressBound(in, size)};
}

static void *iconv_create(const char *encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    return (intptr_t)converter == -1 ? nullptr : converter;
}

static w2v_codec_result iconv_step(void *state, w2v_flow *flow) {
    char *in = flow->in, *out = flow->out;
    size_t result = iconv(state, &in, &flow->in_size, &out, &flow->out_size);
    /* Some converters hold a character back in case a combining mark follows. */
    if (result != (size_t)-1 && flow->last)
        result = iconv(state, nullptr, nullptr, &out, &flow->out_size);
    if (result != (size_t)-1) return flow->last ? W2V_CODEC_COMPLETE : W2V_CODEC_MORE;
    return errno == EILSEQ ? W2V_CODEC_INVALID : W2V_CODEC_MORE;
}

static void iconv_destroy(void *state) { iconv_close(state); }

const w2v_codec w2v_codec_iconv = {"encoded", iconv_create, iconv_step, iconv_destroy};

const w2v_codec *w2v_codec_detect(const char *head, size_t size) {
    static const w2v_codec gzip = {"gzip", gzip_create, gzip_step, free};
    static const w2v_codec bzip2 = {"bzip2", bzip2_create, bzip2_step, bzip2_destroy};
    static const w2v_codec xz = {"xz", xz_create, xz_step, xz_destroy};
    static const w2v_codec zstd = {"zstd", zstd_create, zstd_step, zstd_destroy, zstd_measure};
    char magic[W2V_CODEC_MAGIC_BYTES] = {};
    memcpy(magic, head, size < sizeof magic ? size : sizeof magic);
    if (memcmp(magic, "\x1f\x8b\x08", 3) == 0) return &gzip;
    if (memcmp(magic, "\xfd\x37zXZ", 6) == 0) return &xz;
    bool skippable_frame = (magic[0] & 0xf0) == 0x50 && memcmp(magic + 1, "\x2a\x4d\x18", 3) == 0;
    if (memcmp(magic, "\x28\xb5\x2f\xfd", 4) == 0 || skippable_frame) return &zstd;
    /* "BZh" could start a word, so a block or end-of-stream mark must follow. */
    if (memcmp(magic, "BZh", 3) == 0 &&
        (memcmp(magic + 4, "1AY&SY", 6) == 0 || memcmp(magic + 4, "\x17rE8P\x90", 6) == 0))
        return &bzip2;
    return nullptr;
}
