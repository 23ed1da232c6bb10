#include "source/arrow.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>

/* Types go by the format strings of the C data interface. */
#define NUMBERS "cCsSiIlLfgd"
#define TEXTS "uUzZv"

struct w2v_arrow_batch {
    struct ArrowArray array;
    atomic_int users;
};

/* One place of an array, with the array's offset added. */
typedef struct {
    const struct ArrowSchema *type;
    const struct ArrowArray *array;
    int64_t at;
} value;

/* ---- Types ---- */

static bool is_table(const struct ArrowSchema *type) { return strcmp(type->format, "+s") == 0; }
static bool is_list(const struct ArrowSchema *type) {
    return strcmp(type->format, "+l") == 0 || strcmp(type->format, "+L") == 0 ||
           strncmp(type->format, "+w:", 3) == 0;
}

static const struct ArrowSchema *type_of_column(const w2v_arrow *arrow, size_t column) {
    return is_table(&arrow->schema) ? arrow->schema.children[arrow->columns.places[column]]
                                    : &arrow->schema;
}

static const char *format_of_items(const struct ArrowSchema *type) {
    if (is_list(type)) type = type->children[0];
    return (type->dictionary ? type->dictionary : type)->format;
}

bool w2v_arrow_has_numbers(const w2v_arrow *arrow, w2v_wanted wanted) {
    size_t first = wanted == W2V_WANTS_EVENTS, last = first || wanted == W2V_WANTS_EDGES;
    return strchr(NUMBERS, *format_of_items(type_of_column(arrow, first))) &&
           strchr(NUMBERS, *format_of_items(type_of_column(arrow, last)));
}

/* Decimals are read if they are 128 bits wide, which is when their format has one comma or ends so.
 */
static bool can_read(const char *format) {
    if (*format == 'd')
        return strchr(format, ',') == strrchr(format, ',') ||
               strcmp(strrchr(format, ','), ",128") == 0;
    return strchr(NUMBERS TEXTS "n", *format) || (*format == 't' && strchr("dstD", format[1]));
}

/* ---- Values ---- */

static value value_in(const struct ArrowSchema *type, const struct ArrowArray *array,
                      int64_t index) {
    return (value){type, array, array->offset + index};
}

static bool is_null(value v) {
    if (*v.type->format == 'n') return true;
    const uint8_t *valid = v.array->buffers[0];
    return v.array->null_count != 0 && valid && !(valid[v.at / 8] >> v.at % 8 & 1);
}

#define ELEMENT(type, v) (((const type *)(v).array->buffers[1])[(v).at])

static int64_t integer_of(value v, char format) {
    switch (format) {
    case 'c': return ELEMENT(int8_t, v);
    case 'C': return ELEMENT(uint8_t, v);
    case 's': return ELEMENT(int16_t, v);
    case 'S': return ELEMENT(uint16_t, v);
    case 'i': return ELEMENT(int32_t, v);
    case 'I': return ELEMENT(uint32_t, v);
    default: return ELEMENT(int64_t, v);
    }
}

/* Where a text's bytes or a list's items start and end. */
static void find_range(value v, bool is_large, int64_t range[2]) {
    for (int i = 0; i < 2; i++, v.at++) range[i] = integer_of(v, is_large ? 'l' : 'i');
}

static void find_items(value v, int64_t range[2]) {
    if (v.type->format[1] != 'w') {
        find_range(v, v.type->format[1] == 'L', range);
        return;
    }
    int64_t width = strtoll(v.type->format + strlen("+w:"), nullptr, 10);
    range[0] = v.at * width;
    range[1] = range[0] + width;
}

static w2v_text string_of(value v) {
    constexpr int LONGEST_INLINE = 12;
    typedef struct {
        int32_t size, prefix, buffer, offset;
    } view;
    if (*v.type->format == 'v') {
        const view *seen = &ELEMENT(view, v);
        const char *text = seen->size <= LONGEST_INLINE
                               ? (const char *)seen + sizeof seen->size
                               : (const char *)v.array->buffers[2 + seen->buffer] + seen->offset;
        return (w2v_text){text, (size_t)seen->size};
    }
    int64_t range[2];
    find_range(v, *v.type->format == 'U' || *v.type->format == 'Z', range);
    return (w2v_text){(const char *)v.array->buffers[2] + range[0], (size_t)(range[1] - range[0])};
}

constexpr int NUMBER_BYTES = 48;

/* The digits end where the room does. */
static w2v_text spell_integer(unsigned __int128 size, bool is_negative, char room[NUMBER_BYTES]) {
    char *end = room + NUMBER_BYTES, *at = end;
    for (; size > UINT64_MAX; size /= 10) *--at = (char)('0' + size % 10);
    for (uint64_t rest = (uint64_t)size; rest > 0 || at == end; rest /= 10)
        *--at = (char)('0' + rest % 10);
    if (is_negative) *--at = '-';
    return (w2v_text){at, (size_t)(end - at)};
}

static w2v_text spell_signed(__int128 number, char room[NUMBER_BYTES]) {
    return spell_integer(number < 0 ? -(unsigned __int128)number : (unsigned __int128)number,
                         number < 0, room);
}

/* pandas turns integers into reals where one is missing, which is then NaN. */
static w2v_text spell_real(double number, char room[NUMBER_BYTES]) {
    if (isnan(number)) return (w2v_text){};
    if (number == floor(number) && fabs(number) < 0x1p63)
        return spell_signed((int64_t)number, room);
    size_t size = (size_t)snprintf(room, NUMBER_BYTES, "%.17g", number);
    if (strchr(room, ',')) *strchr(room, ',') = '.'; /* of the host's locale */
    return (w2v_text){room, size};
}

static w2v_text spell_decimal(value v, char room[NUMBER_BYTES]) {
    __int128 number;
    memcpy(&number, (const char *)v.array->buffers[1] + v.at * (int64_t)sizeof number,
           sizeof number);
    long scale = strtol(strchr(v.type->format, ',') + 1, nullptr, 10);
    return scale == 0 ? spell_signed(number, room)
                      : spell_real((double)number / pow(10, (double)scale), room);
}

/* A time is the number that stands for it. */
static w2v_text text_of(value v, char room[NUMBER_BYTES]) {
    const char *format = v.type->format;
    if (is_null(v)) return (w2v_text){};
    if (v.type->dictionary)
        return text_of(value_in(v.type->dictionary, v.array->dictionary, integer_of(v, *format)),
                       room);
    switch (*format) {
    case 'u':
    case 'U':
    case 'z':
    case 'Z':
    case 'v': return string_of(v);
    case 'f': return spell_real(ELEMENT(float, v), room);
    case 'g': return spell_real(ELEMENT(double, v), room);
    case 'd': return spell_decimal(v, room);
    case 'L': return spell_integer(ELEMENT(uint64_t, v), false, room);
    case 't': {
        bool is_narrow =
            strcmp(format, "tdD") == 0 || strcmp(format, "tts") == 0 || strcmp(format, "ttm") == 0;
        return spell_signed(integer_of(v, is_narrow ? 'i' : 'l'), room);
    }
    default: return spell_signed(integer_of(v, *format), room);
    }
}

/* ---- Rows ---- */

static value value_at(const w2v_arrow *arrow, const w2v_arrow_batch *batch, int64_t row,
                      size_t column) {
    value whole = value_in(&arrow->schema, &batch->array, row);
    if (!is_table(&arrow->schema)) return whole;
    return value_in(type_of_column(arrow, column),
                    batch->array.children[arrow->columns.places[column]], whole.at);
}

w2v_status w2v_arrow_add_row(const w2v_arrow *arrow, const w2v_arrow_slice *slice, int64_t row,
                             w2v_cells *cells) {
    char room[NUMBER_BYTES];
    W2V_CHECK(w2v_cells_add_row(cells, slice->first_row + (uint64_t)(row - slice->begin) + 1));
    for (size_t column = 0; column < arrow->columns.count; column++) {
        value v = value_at(arrow, slice->batch, row, column);
        if (*v.type->format != '+' || is_null(v)) {
            W2V_CHECK(w2v_cells_set(cells, column, text_of(v, room)));
            continue;
        }
        size_t start = cells->bytes.used;
        int64_t range[2];
        for (find_items(v, range); range[0] < range[1]; range[0]++)
            W2V_CHECK(w2v_cells_append(
                cells, text_of(value_in(v.type->children[0], v.array->children[0], range[0]), room),
                '\0'));
        W2V_CHECK(w2v_cells_set_list(cells, column, start));
    }
    return w2v_ok();
}

static size_t rough_size(value v) {
    constexpr int FOR_A_VALUE = 16;
    int64_t range[2] = {};
    if (*v.type->format == '+') find_items(v, range);
    size_t size = FOR_A_VALUE * (size_t)(1 + range[1] - range[0]);
    return strchr(TEXTS, *v.type->format) && !is_null(v) ? size + string_of(v).size : size;
}

/* ---- The stream ---- */

static w2v_status checked(const w2v_arrow *arrow, int error) {
    if (error == 0) return w2v_ok();
    const char *message = arrow->stream->get_last_error(arrow->stream);
    return W2V_BAD_DATA("cannot read %s: %s", arrow->name, message ? message : strerror(error));
}

static w2v_status choose_columns(w2v_arrow *arrow, w2v_wanted wanted, const w2v_settings *settings,
                                 w2v_cells *names) {
    const struct ArrowSchema *schema = &arrow->schema;
    for (int64_t i = 0; i < (is_table(schema) ? schema->n_children : 1); i++) {
        const char *name = !is_table(schema)           ? "text"
                           : schema->children[i]->name ? schema->children[i]->name
                                                       : "";
        W2V_CHECK(w2v_cells_add_row(names, 0));
        W2V_CHECK(w2v_cells_set(names, 0, (w2v_text){name, strlen(name)}));
    }
    W2V_CHECK(w2v_columns_choose(wanted, settings, names, &arrow->columns));
    for (size_t column = 0; column < arrow->columns.count; column++)
        if (!can_read(format_of_items(type_of_column(arrow, column))))
            return W2V_BAD_DATA("the column '%.60s' must hold strings, numbers, times or lists of "
                                "those, and has the Arrow type '%.20s'",
                                arrow->columns.names[column],
                                format_of_items(type_of_column(arrow, column)));
    return w2v_ok();
}

w2v_status w2v_arrow_open(w2v_arrow *arrow, w2v_wanted wanted, const w2v_settings *settings) {
    if (!arrow->stream->release) return W2V_BAD_USAGE("the Arrow stream has been released");
    W2V_CHECK(checked(arrow, arrow->stream->get_schema(arrow->stream, &arrow->schema)));
    w2v_cells names = {.columns = 1};
    w2v_status status = choose_columns(arrow, wanted, settings, &names);
    w2v_cells_free(&names);
    return status.code == W2V_OK ? status : W2V_BAD_DATA("%.150s: %s", arrow->name, status.message);
}

void w2v_arrow_release(w2v_arrow_batch *batch) {
    if (!batch || --batch->users > 0) return;
    if (batch->array.release) batch->array.release(&batch->array);
    free(batch);
}

void w2v_arrow_close(w2v_arrow *arrow) {
    w2v_arrow_release(arrow->batch);
    if (arrow->schema.release) arrow->schema.release(&arrow->schema);
    *arrow = (w2v_arrow){arrow->name, arrow->stream};
}

w2v_status w2v_arrow_claim(w2v_arrow *arrow, size_t bytes, w2v_arrow_slice *out) {
    *out = (w2v_arrow_slice){.first_row = arrow->rows};
    while (!arrow->batch || arrow->next == arrow->batch->array.length) {
        w2v_status status = w2v_ok();
        w2v_arrow_release(arrow->batch);
        arrow->batch = w2v_alloc(&status, 1, sizeof *arrow->batch);
        if (!arrow->batch) return status;
        arrow->batch->users = 1;
        arrow->next = 0;
        W2V_CHECK(checked(arrow, arrow->stream->get_next(arrow->stream, &arrow->batch->array)));
        if (!arrow->batch->array.release) return status;
    }
    *out = (w2v_arrow_slice){arrow->batch, arrow->next, arrow->next, arrow->rows};
    for (size_t size = 0; size < bytes && out->end < arrow->batch->array.length; out->end++)
        size += rough_size(value_at(arrow, arrow->batch, out->end, 0));
    arrow->batch->users++;
    arrow->rows += (uint64_t)(out->end - out->begin);
    arrow->next = out->end;
    return w2v_ok();
}
