/* word2vec binary: the header, then each word, a space, its floats, and perhaps a newline. */
#include "base/strings.h"
#include "model/rows.h"

/* Floats are seldom printable text. */
static bool matches(w2v_span head) {
    w2v_header top;
    if (!w2v_header_parse(head, &top)) return false;
    w2v_span values = w2v_header_first_values(head, &top);
    for (size_t i = 0; i < values.size; i++)
        if ((unsigned char)values.data[i] < ' ' &&
            (!values.data[i] || !strchr("\t\r\n", values.data[i])))
            return true;
    size_t row_bytes = 4 * top.dim;
    if (!w2v_is_utf8(values.data, W2V_MIN(values.size, row_bytes))) return true;
    /* A tiny file may be all printable, so go by its layout. */
    return top.dim <= 2 && head.size < 256 && values.size >= row_bytes &&
           (unsigned)(values.data[0] - '0') >= 10;
}

/* Shows the next row from its key on. `key_size` is SIZE_MAX if no whole row is left. */
static w2v_status peek_row(w2v_input *input, size_t row_bytes, w2v_span *row, size_t *key_size) {
    *key_size = SIZE_MAX;
    for (size_t wanted = row_bytes + 64;; wanted *= 2) {
        W2V_CHECK(w2v_input_peek(input, wanted, row));
        bool all = row->size < wanted;
        for (; row->size > 0 && (*row->data == '\n' || *row->data == '\r');
             row->data++, row->size--)
            w2v_input_skip(input, 1);
        const char *space = memchr(row->data, ' ', row->size);
        if (space && (size_t)(space - row->data) + row_bytes < row->size)
            *key_size = (size_t)(space - row->data);
        if (*key_size != SIZE_MAX || all || wanted > W2V_MAX_KEY_BYTES + row_bytes) return w2v_ok();
    }
}

static w2v_status read_rows(const w2v_vector_file *source, w2v_model *model) {
    w2v_header top;
    w2v_span row;
    W2V_CHECK(w2v_input_peek(source->input, W2V_HEAD_BYTES, &row));
    w2v_header_parse(row, &top);
    W2V_CHECK(w2v_rows_start(source, model, top.words, top.dim));
    w2v_input_skip(source->input, top.size_bytes);
    size_t row_bytes = top.dim * sizeof(float);
    for (size_t rows = 0; rows < source->limit; rows++) {
        size_t key_size;
        float *values;
        W2V_CHECK(peek_row(source->input, row_bytes, &row, &key_size));
        if (row.size == 0 && rows == top.words) break;
        if (rows < top.words && row.size > W2V_MAX_KEY_BYTES &&
            !memchr(row.data, ' ', W2V_MAX_KEY_BYTES + 1))
            return w2v_rows_long_key(source->input, rows);
        if (key_size == SIZE_MAX || rows == top.words)
            return w2v_rows_miscounted(source, rows, top.words);
        W2V_CHECK(w2v_rows_reserve(model, 1, &values));
        memcpy(values, row.data + key_size + 1, row_bytes);
        W2V_CHECK(w2v_rows_keep(model, row.data, key_size, values));
        w2v_input_skip(source->input, key_size + 1 + row_bytes);
    }
    return w2v_ok();
}

static w2v_status write_rows(const w2v_model *model, w2v_output *output) {
    w2v_output_print(output, "%zu %d\n", model->vocab.size, model->dim);
    for (size_t row = 0; row < model->vocab.size; row++) {
        w2v_output_write(output, w2v_model_word(model, row),
                         w2v_vocab_word_size(&model->vocab, row));
        w2v_output_write(output, " ", 1);
        w2v_output_write(output, w2v_model_vector(model, row), model->dim * sizeof(float));
        w2v_output_write(output, "\n", 1);
    }
    return w2v_ok();
}

static bool can_hold(const char *word) { return !strchr(word, ' '); }

const w2v_format w2v_format_binary = {"word2vec binary", {".bin"},   matches,
                                      read_rows,         write_rows, can_hold};
