#include "base/input.h"

#include "base/codec.h"
#include "base/identify.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int READ_BYTES = 128 << 10;
constexpr int MAX_STEP_BYTES = 1 << 30;
constexpr int MAX_LINE_BYTES = 64 << 20;
constexpr int MAX_FRAME_BYTES =
    32 << 20; /* that a thread decodes apart; pzstd's are no larger up to -19 */

/* Inputs stack: the lowest reads the file, and each other decodes the one below it. */
struct w2v_input {
    char *name;
    int file;
    uint64_t file_bytes; /* as it was opened; 0 unless it is a regular file */
    w2v_input *below;
    const w2v_codec *codec;
    void *state;
    const char *encoding;
    bool complete; /* the codec stands between streams */
    bool ended, lacks_line_end;
    uint64_t produced;
    size_t line_number;
    char *buffer; /* unread bytes are [begin, end) */
    size_t begin, end, capacity;
};

static w2v_status cannot_read(const w2v_input *input) {
    return W2V_CANNOT("read", input->name, errno);
}

static w2v_status was_cut(const w2v_input *input) {
    return W2V_BAD_DATA("%s became shorter while it was read", input->name);
}

static w2v_status read_file(w2v_input *input, char *out, size_t room, size_t *size) {
    ssize_t got;
    do got = read(input->file, out, room);
    while (got < 0 && errno == EINTR);
    if (got < 0) return cannot_read(input);
    *size = (size_t)got;
    input->ended = got == 0;
    struct stat info;
    bool cut = input->ended && fstat(input->file, &info) == 0 &&
               (uint64_t)info.st_size < input->file_bytes;
    return cut ? was_cut(input) : w2v_ok();
}

static w2v_status decode(w2v_input *input, char *out, size_t room, size_t *size) {
    constexpr int LONGEST_CHARACTER = 16;
    w2v_span source;
    W2V_CHECK(w2v_input_peek(input->below, LONGEST_CHARACTER, &source));
    input->ended = source.size == 0 && input->complete;
    if (input->ended) return w2v_ok();
    size_t padding = 0; /* to a whole block, as tar and tapes leave after a stream */
    while (input->complete && padding < source.size && source.data[padding] == '\0') padding++;
    w2v_input_skip(input->below, padding);
    if (padding > 0) return w2v_ok();
    w2v_flow flow = {source.data, out, source.size, room, input->below->ended};
    w2v_codec_result result = input->codec->step(input->state, &flow);
    w2v_input_skip(input->below, source.size - flow.in_size);
    *size = room - flow.out_size;
    input->complete = result == W2V_CODEC_COMPLETE;
    bool stuck = result == W2V_CODEC_MORE && *size == 0 && flow.in_size == source.size;
    if (result != W2V_CODEC_INVALID && !stuck) return w2v_ok();
    if (input->encoding)
        return W2V_BAD_DATA("%s is not valid %s at byte %llu", input->name, input->encoding,
                            (unsigned long long)(input->below->produced - flow.in_size));
    return W2V_BAD_DATA("%s: the %s data is %s", input->name, input->codec->name,
                        stuck ? "cut short" : "damaged");
}

/* Writes the next bytes that are not in the buffer at `start + *used`, and moves `used` on. */
static w2v_status produce(w2v_input *input, char *start, size_t *used, size_t room) {
    size_t size = 0;
    W2V_CHECK((input->below ? decode : read_file)(input, start + *used,
                                                  W2V_MIN(room, (size_t)MAX_STEP_BYTES), &size));
    *used += size;
    input->produced += size;
    return w2v_ok();
}

w2v_status w2v_input_peek(w2v_input *input, size_t wanted, w2v_span *out) {
    if (input->end - input->begin < wanted && input->begin > 0) {
        memmove(input->buffer, input->buffer + input->begin, input->end - input->begin);
        input->end -= input->begin;
        input->begin = 0;
    }
    while (input->end - input->begin < wanted && !input->ended) {
        /* The buffer grows with what arrives, not with what is wanted, and keeps one spare byte
         * for the NUL after a last line. */
        W2V_CHECK(w2v_grow((void *)&input->buffer, &input->capacity, input->end + READ_BYTES, 1));
        W2V_CHECK(produce(input, input->buffer, &input->end, input->capacity - input->end - 1));
    }
    *out = (w2v_span){input->buffer + input->begin, input->end - input->begin};
    return w2v_ok();
}

void w2v_input_skip(w2v_input *input, size_t size) { input->begin += size; }

w2v_status w2v_input_read(w2v_input *input, char *data, size_t size, size_t *got) {
    w2v_span part;
    W2V_CHECK(w2v_input_peek(input, 1, &part));
    memcpy(data, part.data, *got = W2V_MIN(size, part.size));
    w2v_input_skip(input, *got);
    return w2v_ok();
}

w2v_status w2v_input_advance(w2v_input *input, uint64_t size) {
    for (w2v_span part; size > input->end - input->begin && !input->ended;) {
        size -= input->end - input->begin;
        input->begin = input->end;
        if (!input->below && lseek(input->file, (off_t)size, SEEK_CUR) >= 0) {
            input->produced += size;
            return w2v_ok();
        }
        W2V_CHECK(w2v_input_peek(input, 1, &part));
    }
    w2v_input_skip(input, W2V_MIN(size, input->end - input->begin));
    return w2v_ok();
}

/* Moves whole, undecoded frames to the block, up to `wanted` bytes or one that is too large. */
static w2v_status claim_frames(w2v_input *input, size_t wanted, w2v_block *block) {
    for (size_t shown = 1; block->bytes_to_fill < wanted && block->frames.used < wanted;) {
        w2v_span source;
        W2V_CHECK(w2v_input_peek(input->below, shown, &source));
        w2v_frame frame = input->codec->measure(source.data, source.size);
        if (frame.in_size == 0 && source.size >= shown && source.size < MAX_FRAME_BYTES / 2) {
            shown = source.size + source.size / 2 + 1;
            continue;
        }
        if (frame.in_size == 0 || frame.most_out_size > MAX_FRAME_BYTES) break;
        W2V_CHECK(w2v_region_append(&block->frames, source.data, frame.in_size));
        w2v_input_skip(input->below, frame.in_size);
        block->bytes_to_fill += frame.most_out_size;
        shown = 1;
    }
    return w2v_ok();
}

w2v_status w2v_input_claim(w2v_input *input, size_t wanted, w2v_block *block) {
    w2v_region *bytes = &block->bytes;
    bytes->used = block->frames.used = block->bytes_to_fill = 0;
    W2V_CHECK(w2v_region_append(bytes, input->buffer + input->begin, input->end - input->begin));
    input->begin = input->end;
    if (input->produced < input->file_bytes) {
        block->offset = input->produced;
        input->produced += block->bytes_to_fill =
            W2V_MIN(wanted, input->file_bytes - input->produced);
        if (lseek(input->file, (off_t)input->produced, SEEK_SET) < 0) return cannot_read(input);
    }
    while (bytes->used + block->bytes_to_fill < wanted && !input->ended) {
        if (input->complete && input->codec->measure) W2V_CHECK(claim_frames(input, wanted, block));
        if (block->bytes_to_fill > 0 || block->frames.used > 0) break;
        W2V_CHECK(w2v_region_reserve(bytes, wanted));
        W2V_CHECK(produce(input, bytes->data, &bytes->used, wanted - bytes->used));
    }
    block->is_last = input->ended;
    return w2v_ok();
}

static w2v_status decode_frames(const w2v_input *input, w2v_block *block) {
    void *state = input->codec->create(nullptr);
    if (!state) return W2V_NO_MEMORY("out of memory for decoding %s", input->name);
    w2v_codec_result result = W2V_CODEC_COMPLETE;
    for (size_t at = 0; at < block->frames.used && result == W2V_CODEC_COMPLETE;) {
        w2v_flow flow = {block->frames.data + at, block->bytes.data + block->bytes.used,
                         block->frames.used - at, block->bytes_to_fill, true};
        result = input->codec->step(state, &flow);
        at = block->frames.used - flow.in_size;
        block->bytes.used += block->bytes_to_fill - flow.out_size;
        block->bytes_to_fill = flow.out_size;
    }
    input->codec->destroy(state);
    return result == W2V_CODEC_COMPLETE
               ? w2v_ok()
               : W2V_BAD_DATA("%s: the %s data is damaged", input->name, input->codec->name);
}

w2v_status w2v_input_fill(const w2v_input *input, w2v_block *block) {
    W2V_CHECK(w2v_region_reserve(&block->bytes, block->bytes.used + block->bytes_to_fill + 1));
    if (block->frames.used > 0) return decode_frames(input, block);
    while (block->bytes_to_fill > 0) {
        ssize_t got = pread(input->file, block->bytes.data + block->bytes.used,
                            block->bytes_to_fill, (off_t)block->offset);
        if (got < 0 && errno == EINTR) continue;
        if (got <= 0) return got < 0 ? cannot_read(input) : was_cut(input);
        block->bytes.used += (size_t)got;
        block->offset += (size_t)got;
        block->bytes_to_fill -= (size_t)got;
    }
    return w2v_ok();
}

void w2v_block_free(w2v_block *block) {
    w2v_region_free(&block->frames);
    w2v_region_free(&block->bytes);
}

static w2v_status push_layer(w2v_input **top, const char *name) {
    w2v_status status = w2v_ok();
    w2v_input *layer = w2v_alloc(&status, 1, sizeof *layer);
    if (!layer) return status;
    *layer = (w2v_input){.name = strdup(name), .file = -1, .below = *top};
    *top = layer;
    return layer->name ? status : w2v_no_memory(strlen(name));
}

static w2v_status push_codec(w2v_input **top, const w2v_codec *codec, const char *encoding) {
    W2V_CHECK(push_layer(top, (*top)->name));
    w2v_input *layer = *top;
    layer->codec = codec;
    layer->encoding = encoding;
    layer->state = codec->create(encoding);
    if (!layer->state) return W2V_NO_MEMORY("out of memory for decoding %s", layer->name);
    return w2v_ok();
}

static bool starts_with(w2v_span span, const char *prefix) {
    return span.size >= strlen(prefix) && memcmp(span.data, prefix, strlen(prefix)) == 0;
}

static w2v_status open_layers(const char *path, const char *encoding, w2v_input **top) {
    bool standard = strcmp(path, "-") == 0;
    W2V_CHECK(push_layer(top, standard ? "standard input" : path));
    (*top)->file = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat info;
    if ((*top)->file < 0 || fstat((*top)->file, &info) != 0) return cannot_read(*top);
    if (!standard && S_ISREG(info.st_mode)) (*top)->file_bytes = (uint64_t)info.st_size;
    w2v_span head;
    W2V_CHECK(w2v_input_peek(*top, W2V_CODEC_MAGIC_BYTES, &head));
    const w2v_codec *codec = w2v_codec_detect(head.data, head.size);
    if (codec) W2V_CHECK(push_codec(top, codec, nullptr));
    if (encoding) W2V_CHECK(push_codec(top, &w2v_codec_iconv, encoding));
    W2V_CHECK(w2v_input_peek(*top, 3, &head));
    if (starts_with(head, "\xef\xbb\xbf")) w2v_input_skip(*top, 3);
    return w2v_ok();
}

w2v_status w2v_input_need_text(w2v_input *input, const char *advice) {
    constexpr int PROBE_BYTES = 272;
    w2v_span head;
    W2V_CHECK(w2v_input_peek(input, PROBE_BYTES, &head));
    return w2v_need_text(input->name,
                         (w2v_text){head.data, W2V_MIN(head.size, (size_t)PROBE_BYTES)}, advice);
}

static w2v_status keep_on_success(w2v_status status, w2v_input **input) {
    if (status.code != W2V_OK) {
        w2v_input_destroy(*input);
        *input = nullptr;
    }
    return status;
}

w2v_status w2v_input_create(const char *path, w2v_input **out) {
    *out = nullptr;
    return keep_on_success(open_layers(path, nullptr, out), out);
}

bool w2v_encoding_is_bytes(const char *encoding) {
    return encoding && strcasecmp(encoding, "bytes") == 0;
}

static bool needs_conversion(const char *encoding) {
    return encoding && !w2v_encoding_is_bytes(encoding) && strcasecmp(encoding, "utf-8") != 0 &&
           strcasecmp(encoding, "utf8") != 0;
}

w2v_status w2v_encoding_check(const char *encoding) {
    if (!needs_conversion(encoding)) return w2v_ok();
    void *state = w2v_codec_iconv.create(encoding);
    if (!state)
        return W2V_BAD_USAGE("unknown encoding '%s'; `iconv --list` shows the names", encoding);
    w2v_codec_iconv.destroy(state);
    return w2v_ok();
}

w2v_status w2v_input_create_text(const char *path, const char *encoding, const char *advice,
                                 w2v_input **out) {
    *out = nullptr;
    w2v_status status = open_layers(path, needs_conversion(encoding) ? encoding : nullptr, out);
    if (status.code == W2V_OK && advice) status = w2v_input_need_text(*out, advice);
    return keep_on_success(status, out);
}

void w2v_input_destroy(w2v_input *input) {
    while (input) {
        w2v_input *below = input->below;
        if (input->state) input->codec->destroy(input->state);
        if (input->file >= 0) close(input->file);
        free(input->buffer);
        free(input->name);
        free(input);
        input = below;
    }
}

bool w2v_input_is_plain_file(const w2v_input *input) { return input->file_bytes > 0; }
bool w2v_input_lacks_line_end(const w2v_input *input) { return input->lacks_line_end; }
const char *w2v_input_name(const w2v_input *input) { return input->name; }
size_t w2v_input_line_number(const w2v_input *input) { return input->line_number; }

uint64_t w2v_input_file_offset(const w2v_input *input) {
    while (input->below) input = input->below;
    return input->produced;
}

/* Consumes one line, blank or not. */
static w2v_status take_line(w2v_input *input, w2v_span *line) {
    w2v_span text;
    size_t size = 0;
    for (size_t wanted = 2;; wanted = W2V_MIN(2 * text.size, (size_t)MAX_LINE_BYTES) + 2) {
        W2V_CHECK(w2v_input_peek(input, wanted, &text));
        const char *end = memchr(text.data + size, '\n', text.size - size);
        size_t reach = end ? (size_t)(end - text.data) : text.size;
        end = memchr(text.data + size, '\r', reach - size);
        size = end ? (size_t)(end - text.data) : reach;
        if (size > MAX_LINE_BYTES)
            return W2V_BAD_DATA("%s, line %zu: longer than %d MB", input->name,
                                input->line_number + 1, MAX_LINE_BYTES >> 20);
        if (size + 1 < text.size || text.size < wanted) break; /* a CR needs the byte after it */
    }
    *line = (w2v_span){text.size ? text.data : nullptr, size};
    bool crlf = size + 1 < text.size && text.data[size] == '\r' && text.data[size + 1] == '\n';
    w2v_input_skip(input, W2V_MIN(text.size, size + 1 + crlf));
    input->line_number += text.size > 0;
    if (size > 0 && size == text.size) input->lacks_line_end = !strchr(" \t", text.data[size - 1]);
    return w2v_ok();
}

w2v_status w2v_input_line(w2v_input *input, w2v_span *line) {
    do {
        W2V_CHECK(take_line(input, line));
        if (!line->data) return w2v_ok();
        while (line->size && strchr(" \t", line->data[line->size - 1])) line->size--;
    } while (line->size == 0);
    line->data[line->size] = '\0';
    return w2v_ok();
}

w2v_status w2v_input_rest(w2v_input *input, bool maps, w2v_region *out) {
    struct stat info;
    bool untouched = !input->below && input->produced == input->end - input->begin;
    if (maps && untouched && fstat(input->file, &info) == 0 && S_ISREG(info.st_mode) &&
        info.st_size > 0) {
        void *data = mmap(nullptr, (size_t)info.st_size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_NORESERVE, input->file, 0);
        if (data == MAP_FAILED) return W2V_CANNOT("map", input->name, errno);
        *out = (w2v_region){data, (size_t)info.st_size, (size_t)info.st_size};
        return w2v_ok();
    }
    W2V_CHECK(w2v_region_reserve(out, input->file_bytes + READ_BYTES));
    W2V_CHECK(w2v_region_append(out, input->buffer + input->begin, input->end - input->begin));
    for (input->begin = input->end; !input->ended;) {
        W2V_CHECK(w2v_region_reserve(out, out->used + READ_BYTES));
        W2V_CHECK(produce(input, out->data, &out->used, out->capacity - out->used));
    }
    return w2v_ok();
}
