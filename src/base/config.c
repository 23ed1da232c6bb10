/* Config files: INI, whose keys are the long options. Section names only help the reader. */
#include "base/input.h"
#include "base/strings.h"

#include <ini.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    w2v_config_visitor *visit;
    void *context;
    w2v_input *input;
    bool understood; /* the last line needs no key, or has had one */
    w2v_status status;
} reading;

static void fail(reading *r, const char *problem) {
    r->status = W2V_BAD_USAGE("%s, line %zu: %s", w2v_input_name(r->input),
                              w2v_input_line_number(r->input), problem);
}

/* Hands inih trimmed lines, since it would take an indented one for a continuation. */
static char *next_line(char *buffer, int size, void *context) {
    reading *r = context;
    w2v_span line = {};
    if (r->status.code == W2V_OK && !r->understood) fail(r, "expected `key = value`");
    if (r->status.code == W2V_OK) r->status = w2v_input_line(r->input, &line);
    if (r->status.code != W2V_OK || !line.data) return nullptr;
    const char *text = w2v_trim(line.data);
    r->understood = strchr("#;", *text) || (*text == '[' && strchr(text, ']'));
    if (snprintf(buffer, size, "%s\n", r->understood ? "" : text) < size) return buffer;
    fail(r,
         w2v_status_format("longer than %d bytes; give this option as a flag", size - 2).message);
    return nullptr;
}

/* Without its quotes, or else without a trailing comment. */
static char *copy_value(const char *value) {
    const char *closing = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : nullptr;
    if (closing) return strndup(value + 1, (size_t)(closing - value - 1));
    size_t size = 0;
    while (value[size] &&
           !(strchr(" \t", value[size]) && value[size + strspn(value + size, " \t")] == '#'))
        size++;
    return strndup(value, size);
}

static int on_key(void *context, const char *, const char *key, const char *value) {
    reading *r = context;
    r->understood = true;
    char *copy = copy_value(value);
    w2v_status status =
        copy ? r->visit(key + strspn(key, "-"), copy, r->context) : w2v_no_memory(strlen(value));
    free(copy);
    if (status.code != W2V_OK) fail(r, status.message);
    return 1;
}

w2v_status w2v_config_visit(const char *path, w2v_config_visitor *visit, void *context) {
    reading r = {visit, context, .understood = true};
    W2V_CHECK(w2v_input_create_text(path, nullptr, "save it as UTF-8", &r.input));
    ini_parse_stream(next_line, &r, on_key, &r);
    w2v_input_destroy(r.input);
    return r.status;
}
