/* The decompressors and iconv behind one streaming interface. */
#ifndef W2V_BASE_CODEC_H
#define W2V_BASE_CODEC_H

#include <stddef.h>
#include <stdint.h>

/* A step lowers both sizes by what it consumed and produced. They stay below 2^31. */
typedef struct {
    char *in, *out;
    size_t in_size, out_size;
    bool last; /* no input follows `in` */
} w2v_flow;

typedef enum {
    W2V_CODEC_MORE,     /* in the middle of a stream */
    W2V_CODEC_COMPLETE, /* the input may end here; more of it starts another stream */
    W2V_CODEC_INVALID
} w2v_codec_result;

/* A stream that can be decoded apart from those before it. */
typedef struct {
    size_t in_size;
    uint64_t most_out_size;
} w2v_frame;

typedef struct {
    const char *name;
    void *(*create)(const char *parameter); /* NULL on failure */
    w2v_codec_result (*step)(void *state, w2v_flow *flow);
    void (*destroy)(void *state);
    /* The first frame of `in`, or zeros unless all of it is there. NULL if only decoding tells. */
    w2v_frame (*measure)(const char *in, size_t in_size);
} w2v_codec;

constexpr int W2V_CODEC_MAGIC_BYTES = 10;

/* The decompressor for a file that starts with these bytes, or NULL. */
const w2v_codec *w2v_codec_detect(const char *head, size_t size);

/* To UTF-8 from the encoding that `create` is given. */
extern const w2v_codec w2v_codec_iconv;

#endif
