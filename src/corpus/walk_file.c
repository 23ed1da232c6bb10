/* An epoch's walks as a text file. */
#include "base/input.h"
#include "base/output.h"
#include "base/ranks.h"
#include "base/settings.h"
#include "corpus/walk.h"
#include "kernels/token.h"

#include <sys/stat.h>

/* Names are parted by tabs if one of them has a space. */
static w2v_status choose_separator(const w2v_vocab *names, char *separator) {
    *separator = memchr(names->bytes, ' ', names->ends[names->size - 1]) ? '\t' : ' ';
    for (size_t node = 0; node < names->size; node++)
        if (strpbrk(w2v_vocab_word(names, node), "\t\r\n"))
            return W2V_BAD_DATA(
                "the name of a node holds a tab or a line end, so walks cannot be written as text");
    return w2v_ok();
}

static size_t steps_along(const w2v_graph *graph, char *line, char separator) {
    size_t steps = 0;
    w2v_neighbours list = {};
    for (const char *name; (name = strsep(&line, (char[]){separator, '\0'})); steps++) {
        uint32_t node = w2v_vocab_find(&graph->names, name, strlen(name));
        if (node == W2V_NO_WORD ||
            (steps > 0 && (list.count == 0 || !w2v_is_neighbour(list, node))))
            return 0;
        list = w2v_neighbours_of(graph, node);
    }
    return steps;
}

/* The first lines must be paths in the graph, and not only its edges. */
static w2v_status spare_other_text(const w2v_graph *graph, const char *path, char separator) {
    constexpr int LINES_TO_TRY = 1000;
    struct stat info;
    if (w2v_output_is_stream(path) || stat(path, &info) != 0 || info.st_size == 0) return w2v_ok();
    w2v_input *input;
    w2v_span line;
    size_t shortest = SIZE_MAX, longest = 0;
    W2V_CHECK(w2v_input_create(path, &input));
    for (int i = 0; i < LINES_TO_TRY && w2v_input_line(input, &line).code == W2V_OK && line.data;
         i++) {
        size_t steps = steps_along(graph, line.data, separator);
        shortest = W2V_MIN(shortest, steps);
        longest = W2V_MAX(longest, steps);
    }
    w2v_input_destroy(input);
    if (shortest > 0 && longest > 2) return w2v_ok();
    return W2V_BAD_DATA("%s exists and holds no walks on this graph; choose another output, or "
                        "pass --force to replace it",
                        path);
}

static w2v_status format_walks(const w2v_walks *walks, uint64_t first, char separator,
                               w2v_region *room, w2v_region *text) {
    constexpr int SHORT = 16;
    const w2v_vocab *names = &walks->graph.names;
    size_t at_once = w2v_walks_at_once(walks), all_bytes = names->ends[names->size - 1];
    W2V_CHECK(w2v_region_reserve(room, (at_once * walks->length + 1) * sizeof(uint32_t)));
    uint32_t *tokens = (uint32_t *)room->data;
    size_t count = w2v_walk(walks, 0, first, W2V_MIN(first + at_once, walks->count), tokens),
           used = 0;
    tokens[count] = W2V_LINE_START;
    for (size_t i = 0; i < count; i++) {
        const char *name = w2v_vocab_word(names, w2v_token_word(tokens[i]));
        size_t size = w2v_vocab_word_size(names, w2v_token_word(tokens[i]));
        if (used + size + SHORT >= text->capacity)
            W2V_CHECK(w2v_region_reserve(text, used + size + SHORT + 1));
        /* A copy of a fixed size needs no call. */
        if (size <= SHORT && (size_t)(name - names->bytes) + SHORT <= all_bytes)
            memcpy(text->data + used, name, SHORT);
        else
            memcpy(text->data + used, name, size);
        used += size;
        text->data[used++] = (char)(tokens[i + 1] & W2V_LINE_START ? '\n' : separator);
    }
    text->used = used;
    return w2v_ok();
}

static w2v_status write_walks(const w2v_walks *walks, int threads, char separator,
                              const w2v_monitor *monitor, w2v_output *output) {
    w2v_status status = w2v_ok();
    size_t at_once = w2v_walks_at_once(walks);
#pragma omp parallel num_threads(threads)
    {
        w2v_region room = {}, text = {};
#pragma omp for ordered schedule(static, 1)
        for (uint64_t first = 0; first < walks->count; first += at_once) {
            if (!w2v_status_failed(&status))
                w2v_status_share(&status, format_walks(walks, first, separator, &room, &text));
#pragma omp ordered
            if (!w2v_status_failed(&status)) {
                w2v_output_write(output, text.data, text.used);
                w2v_status_share(
                    &status,
                    w2v_notify(monitor,
                               &(w2v_progress){W2V_EVENT_READING,
                                               .fraction = (double)first / (double)walks->count}));
            }
        }
        w2v_region_free(&text);
        w2v_region_free(&room);
    }
    return status;
}

w2v_status w2v_walks_save(const w2v_source *source, const w2v_settings *settings,
                          const w2v_monitor *monitor, const char *path, bool spares_other_text) {
    w2v_walks *walks = nullptr;
    w2v_output *output = nullptr;
    char separator;
    w2v_status status;
    W2V_TRY(w2v_settings_check_ranges(settings));
    W2V_TRY(w2v_encoding_check(settings->encoding));
    W2V_TRY(w2v_walks_create(source, settings, monitor, &walks));
    W2V_TRY(choose_separator(&walks->graph.names, &separator));
    if (spares_other_text) W2V_TRY(spare_other_text(&walks->graph, path, separator));
    W2V_TRY(w2v_output_create(path, &output));
    status = write_walks(walks, w2v_threads_for(settings), separator, monitor, output);
done:
    w2v_walks_destroy(walks);
    return w2v_output_finish(output, status);
}
