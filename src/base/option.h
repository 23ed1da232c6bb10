/* Options as rows of a table. One row drives parsing, defaults, range checks, help and JSON. */
#ifndef W2V_BASE_OPTION_H
#define W2V_BASE_OPTION_H

#include "base/memory.h"

#include <jansson.h>

typedef enum {
    W2V_OPTION_FLAG,   /* bool */
    W2V_OPTION_INT,    /* int */
    W2V_OPTION_INT64,  /* int64_t */
    W2V_OPTION_REAL,   /* double */
    W2V_OPTION_TIME,   /* double, in seconds */
    W2V_OPTION_SIZE,   /* double, in bytes */
    W2V_OPTION_CHOICE, /* an enum, in the order that `argument` lists as "a|b|c" */
    W2V_OPTION_WINDOW, /* w2v_window */
    W2V_OPTION_TEXT,   /* const char *, borrowed */
    W2V_OPTION_LIST    /* w2v_list; each use adds an item */
} w2v_option_kind;

typedef struct {
    const char **items;
    size_t count, capacity;
} w2v_list;

/* A number's macro as text, for `initial`. */
#define W2V_TEXT_OF(macro) W2V_TEXT_OF_(macro)
#define W2V_TEXT_OF_(value) #value

/* A table ends on a row without a name. */
typedef struct {
    const char *name;
    w2v_option_kind kind;
    size_t offset;        /* of the field in the struct that the table describes */
    const char *argument; /* as help shows it */
    const char *initial;  /* the default; where it is "auto" or "none", that word means W2V_AUTO */
    const char *help;
    double min, max;
    char letter;
    bool is_input; /* names a file that no output may replace */
    bool recorded; /* shapes the trained vectors, so a model file keeps it */
} w2v_option;

/* Letter case is ignored, and `_` stands for `-`. */
bool w2v_option_is(const w2v_option *option, const char *name);
w2v_status w2v_option_set(const w2v_option *option, void *target, const char *text);

void w2v_options_reset(const w2v_option *table, void *target);

/* Refuses a struct, filled in by a program, that parsing could not have produced. */
w2v_status w2v_options_check(const w2v_option *table, const void *target);

bool w2v_option_is_equal(const w2v_option *option, const void *a, const void *b);

/* Adds the options, or only the recorded ones, to a JSON object. */
void w2v_options_to_json(const w2v_option *table, const void *target, bool recorded_only,
                         json_t *object);

/* Sets an option from what w2v_options_to_json wrote. Text is borrowed from `value`. */
w2v_status w2v_option_from_json(const w2v_option *option, void *target, const json_t *value);

w2v_status w2v_list_add(w2v_list *list, const char *item);

/* A JSON string of any bytes; those that are not UTF-8 appear as \xNN. */
json_t *w2v_json_text(const char *text);

#endif
