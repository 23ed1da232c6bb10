#include "source/edge_list.h"

#include "base/strings.h"

#include <strings.h>

/* The width that most rows from `first` on have; the larger on a tie. */
static size_t usual_width(const w2v_head *head, size_t first) {
    size_t best = 0, best_count = 0;
    for (size_t row = first; row < head->count; row++) {
        size_t width = head->rows[row].width, count = 0;
        for (size_t other = first; other < head->count; other++)
            count += head->rows[other].width == width;
        if (count > best_count || (count == best_count && width > best))
            best = width, best_count = count;
    }
    return best;
}

static bool has_numbered_ends(w2v_head *head, size_t row) {
    return w2v_head_parse(head, row).code == W2V_OK && w2v_head_is_number(head, 0) &&
           w2v_head_is_number(head, 1);
}

/* Whether a later row holds the first or the second of the fields that were parsed last. */
static bool is_named_again(const w2v_head *head, size_t row) {
    const w2v_text *last = &head->rows[head->count - 1].text;
    const char *rest = head->rows[row].text.text + head->rows[row].text.size,
               *end = last->text + last->size;
    for (size_t field = 0; field < 2; field++) {
        w2v_text name = w2v_cell_text(&head->parser.cells, field, 0);
        for (const char *at = rest;
             name.size > 0 && (at = memmem(at, (size_t)(end - at), name.text, name.size)); at++)
            if (strchr(" \t,;\r\n\"", at[-1]) && strchr(" \t,;\r\n\"", at[name.size])) return true;
    }
    return false;
}

/* A header has the usual names, or a name above the weights, or names above numbered nodes. */
static bool is_header(w2v_head *head, size_t row) {
    bool are_numbered = row + 1 < head->count, has_weights = are_numbered;
    for (size_t later = row + 1; later < head->count; later++) {
        are_numbered &= has_numbered_ends(head, later);
        has_weights &= w2v_head_is_number(head, 2);
    }
    if (head->rows[row].width < 2 || w2v_head_parse(head, row).code != W2V_OK) return false;
    if (w2v_cell_text(&head->parser.cells, 0, 0).size == 0)
        return head->rows[row].width > 2 && !w2v_head_is_number(head, 2); /* above an index */
    if (is_named_again(head, row)) return false;
    if (w2v_names_ends(&head->parser.cells)) return true;
    if (are_numbered) return !w2v_head_is_number(head, 0) && !w2v_head_is_number(head, 1);
    if (!has_weights || head->rows[row].width < 3 || w2v_head_is_number(head, 2)) return false;
    return !w2v_means_missing(w2v_cell_text(&head->parser.cells, 2, 0));
}

/* The usual names leave no doubt, but for `u v` and `node1 node2`, which may be a toy graph's
 * nodes. */
static bool is_sure_header(w2v_head *head, size_t row) {
    if (w2v_head_parse(head, row).code != W2V_OK || !w2v_names_ends(&head->parser.cells))
        return false;
    w2v_text first = w2v_cell_text(&head->parser.cells, 0, 0);
    return first.size != 1 && strncasecmp(first.text, "node1", strlen("node1")) != 0 &&
           (row == 0 || !is_named_again(head, row));
}

/* Counts the titles and the header. Only a sure one may follow what could be an edge. */
static size_t rows_up_to_edges(w2v_head *head) {
    size_t count = 0, width = usual_width(head, 0),
           most = W2V_MIN(head->count, (size_t)W2V_MOST_TITLE_ROWS);
    for (size_t row = 0; row < most; row++)
        if (is_sure_header(head, row)) return row + 1;
    for (size_t row = 0; row < most; row++) {
        if (is_header(head, row)) count = row + 1;
        if (head->rows[row].width == width) break;
    }
    return count;
}

static bool ends_in_weight(w2v_head *head) {
    return usual_width(head, 0) == 3 && w2v_head_parse(head, head->count - 1).code == W2V_OK &&
           w2v_head_is_number(head, 2);
}

/* Spaces go before commas where those are decimal ones. Bars may be part of names. */
static void choose_delimiter(w2v_head *head) {
    w2v_head_split(head, W2V_SPACED, '\0');
    bool has_decimal_commas =
        ends_in_weight(head) && w2v_head_parse(head, head->count - 1).code == W2V_OK &&
        !memchr(head->parser.cells.bytes.data, ',', w2v_cell_at(&head->parser.cells, 2, 0)->start);
    for (const char *delimiter = "\t;,|"; *delimiter; delimiter++) {
        w2v_head_split(head, W2V_DELIMITED, *delimiter);
        size_t width = usual_width(head, 0);
        if (*delimiter == ',' && width == 2 && has_decimal_commas) continue;
        if (*delimiter == '|' ? width == 2 || ends_in_weight(head) : width >= 2) return;
    }
    w2v_head_split(head, W2V_SPACED, '\0');
}

w2v_status w2v_edge_list_find(w2v_head *head, const w2v_settings *settings, size_t *first_edge) {
    w2v_layout *layout = &head->layout;
    if (strncmp(head->bytes.data, "%%MatrixMarket", strlen("%%MatrixMarket")) == 0)
        return W2V_BAD_DATA("%s is a Matrix Market file; remove its first line and its line of "
                            "sizes, or give Python's w2v.train the matrix",
                            head->name);
    layout->has_comments = true;
    choose_delimiter(head);
    size_t header = rows_up_to_edges(head);
    /* A first row of one field is a title, if that has several words. */
    bool has_title = head->count > 1 && head->rows[0].width == 1 &&
                     layout->syntax == W2V_DELIMITED &&
                     memchr(head->rows[0].text.text, ' ', head->rows[0].text.size);
    *first_edge = W2V_MAX(header, (size_t)has_title);
    layout->width = W2V_MAX(usual_width(head, *first_edge), 2);
    if (header > 0) {
        W2V_CHECK(w2v_head_parse(head, header - 1));
        /* Any other row above the edges is a title. */
        if (w2v_names_ends(&head->parser.cells) ||
            (layout->syntax == W2V_DELIMITED && head->rows[header - 1].width >= layout->width) ||
            head->rows[header - 1].width == layout->width) {
            layout->width = head->rows[header - 1].width;
            return w2v_head_place(head, header - 1,
                                  w2v_columns_choose(W2V_WANTS_EDGES, settings, &head->parser.cells,
                                                     &layout->columns));
        }
    }
    if (layout->width > W2V_MOST_COLUMNS)
        return W2V_BAD_DATA(
            "%s has %zu columns, and an edge is `source target [weight]`; name those in a header",
            head->name, layout->width);
    layout->columns = (w2v_columns){layout->width, {0, 1, 2}, {"source", "target", "weight"}};
    return w2v_ok();
}

bool w2v_looks_like_edges(w2v_head *head) {
    size_t width = usual_width(head, 0);
    for (size_t row = 0; row < head->count; row++) {
        if (w2v_head_parse(head, row).code != W2V_OK || head->rows[row].width != width)
            return false;
        if (row == 0 && w2v_names_ends(&head->parser.cells)) return true;
        if (row > 0 && width == 3 && !w2v_head_is_number(head, 2)) return false;
    }
    return width == 2 || width == 3;
}
