#include "source/columns.h"

#include "base/settings.h"
#include "base/strings.h"

#include <stdio.h>
#include <strings.h>

#define NOWHERE SIZE_MAX

static const char *const sources[] = {"source",     "src",    "from", "source_id", "from_id",
                                      "fromnodeid", "node_1", "id1",  "id_1",      "user_id",
                                      "user",       "node1",  "u",    nullptr};
static const char *const targets[] = {
    "target", "dst", "tgt",  "dest",    "destination", "to",    "target_id", "to_id", "tonodeid",
    "node_2", "id2", "id_2", "item_id", "item",        "node2", "v",         nullptr};
static const char *const weights[] = {"weight", "weights", "w", nullptr};
static const char *const indexes[] = {"",     "index", "id", "unnamed: 0", "__index_level_0__",
                                      nullptr};
static const char *const not_weights[] = {"key",  "year",     "time", "timestamp", "ts",
                                          "date", "datetime", "type", "label",     nullptr};

static void copy_name(const w2v_cells *names, size_t place, char out[W2V_MAX_NAME_BYTES + 1]) {
    w2v_text name = w2v_cell_text(names, place, 0);
    snprintf(out, W2V_MAX_NAME_BYTES + 1, "%.*s", (int)W2V_MIN(name.size, W2V_MAX_NAME_BYTES),
             name.text);
}

/* Counts the columns with that name, and gives the first. A header may start as a comment does. */
static size_t find(const w2v_cells *names, const char *wanted,
                   int (*compare)(const char *, const char *), size_t *first) {
    size_t count = 0;
    for (size_t place = names->rows; place-- > 0;) {
        char name[W2V_MAX_NAME_BYTES + 1];
        copy_name(names, place, name);
        if (compare(w2v_trim(name + (place == 0 && *name == '#' && *wanted != '#')), wanted) != 0)
            continue;
        *first = place;
        count++;
    }
    return count;
}

static size_t find_any(const w2v_cells *names, const char *const *usual) {
    size_t place = NOWHERE;
    while (*usual && find(names, *usual, strcasecmp, &place) == 0) usual++;
    return place;
}

bool w2v_names_ends(const w2v_cells *names) {
    return find_any(names, sources) != NOWHERE && find_any(names, targets) != NOWHERE;
}

static void take(const w2v_cells *names, size_t place, w2v_columns *out) {
    copy_name(names, place, out->names[out->count]);
    out->places[out->count++] = place;
}

static const char *list_names(const w2v_cells *names, char *out, size_t size) {
    *out = '\0';
    for (size_t place = 0, used = 0; place < names->rows && used < size; place++) {
        char name[W2V_MAX_NAME_BYTES + 1], shown[40];
        copy_name(names, place, name);
        bool is_last_to_fit = used + 2 * sizeof shown > size;
        used += (size_t)snprintf(out + used, size - used, "%s'%s'%s", place ? ", " : "",
                                 w2v_escape(name, shown, sizeof shown),
                                 is_last_to_fit && place + 1 < names->rows ? ", ..." : "");
        if (is_last_to_fit) break;
    }
    return out;
}

static w2v_status take_named(const w2v_cells *names, const char *option, const char *wanted,
                             w2v_columns *out) {
    size_t place = NOWHERE, count = find(names, wanted, strcmp, &place);
    char listed[300];
    if (count == 0) count = find(names, wanted, strcasecmp, &place);
    if (count != 1)
        return W2V_BAD_DATA("%s is named '%.60s'; for --%s choose among %s",
                            count ? "more than one field" : "no field", wanted, option,
                            list_names(names, listed, sizeof listed));
    take(names, place, out);
    return w2v_ok();
}

/* Without the usual names, the ends are the first two columns but for an index. A single column
 * after them is the weight, unless its name says otherwise. */
static w2v_status take_edges(const w2v_cells *names, w2v_columns *out) {
    size_t first = names->rows > 2 && find_any(names, indexes) == 0;
    if (names->rows < 2) return W2V_BAD_DATA("an edge list needs two columns, and this has one");
    bool is_usual = w2v_names_ends(names);
    take(names, is_usual ? find_any(names, sources) : first, out);
    take(names, is_usual ? find_any(names, targets) : first + 1, out);
    size_t weight = find_any(names, weights), next = W2V_MAX(out->places[0], out->places[1]) + 1;
    if (weight == NOWHERE && next + 1 == names->rows && find_any(names, indexes) != next &&
        find_any(names, not_weights) != next)
        weight = next;
    if (weight != NOWHERE && weight != out->places[0] && weight != out->places[1])
        take(names, weight, out);
    return w2v_ok();
}

w2v_status w2v_columns_choose(w2v_wanted wanted, const w2v_settings *settings,
                              const w2v_cells *names, w2v_columns *out) {
    out->count = 0;
    if (wanted == W2V_WANTS_EDGES) return take_edges(names, out);
    if (wanted != W2V_WANTS_EVENTS)
        return take_named(names, "field", w2v_is_named(settings->field) ? settings->field : "text",
                          out);
    W2V_CHECK(take_named(names, "group", settings->group, out));
    W2V_CHECK(take_named(names, "item", settings->item, out));
    return w2v_is_named(settings->order) ? take_named(names, "order", settings->order, out)
                                         : w2v_ok();
}
