#include "base/option.h"

#include "base/memory.h"
#include "base/strings.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

constexpr int VALUE_BYTES = 64;

#define FIELD(type) (*(type *)((char *)target + option->offset))

bool w2v_option_is(const w2v_option *option, const char *name) {
    const char *own = option->name;
    for (; *own && *own == (*name == '_' ? '-' : tolower((unsigned char)*name)); own++) name++;
    return !*own && !*name;
}

w2v_status w2v_list_add(w2v_list *list, const char *item) {
    W2V_CHECK(w2v_grow((void *)&list->items, &list->capacity, list->count + 1, sizeof item));
    list->items[list->count++] = item;
    return w2v_ok();
}

/* The word that stands for W2V_AUTO, or NULL. */
static const char *automatic_word(const w2v_option *option) {
    const char *word = option->initial;
    return word && (strcmp(word, "auto") == 0 || strcmp(word, "none") == 0) ? word : nullptr;
}

/* Copies item `index` of "a|b|c". */
static bool choice_at(const char *choices, int index, char out[VALUE_BYTES]) {
    for (; index > 0 && strchr(choices, '|'); index--) choices = strchr(choices, '|') + 1;
    snprintf(out, VALUE_BYTES, "%.*s", (int)strcspn(choices, "|"), choices);
    return index == 0;
}

static int choice_index(const char *choices, const char *text) {
    char choice[VALUE_BYTES];
    for (int index = 0; choice_at(choices, index, choice); index++)
        if (strcasecmp(choice, text) == 0) return index;
    return -1;
}

static w2v_status set_choice(const w2v_option *option, void *target, const char *text) {
    int index = choice_index(option->argument, text);
    if (index >= 0) {
        FIELD(int) = index;
        return w2v_ok();
    }
    char choices[8][VALUE_BYTES];
    w2v_suggestion suggestion = {.typed = text};
    for (int i = 0; i < 8 && choice_at(option->argument, i, choices[i]); i++)
        w2v_suggestion_offer(&suggestion, choices[i]);
    return W2V_BAD_USAGE("--%s takes %s, not '%s'%s", option->name, option->argument, text,
                         w2v_suggestion_text(&suggestion, ""));
}

static w2v_status set_flag(const w2v_option *option, void *target, const char *text) {
    int index = choice_index("false|true|no|yes|off|on|0|1", text);
    if (index < 0) return W2V_BAD_USAGE("--%s takes true or false, not '%s'", option->name, text);
    FIELD(bool) = index % 2;
    return w2v_ok();
}

/* Digits, or a whole number such as 1e6. */
static bool parse_integer(const char *text, int64_t *value) {
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (end != text && *end == '\0') return errno == 0;
    double real;
    if (!w2v_parse_real(text, &real) || real != floor(real) || fabs(real) > 0x1p53) return false;
    *value = (int64_t)real;
    return true;
}

/* A number and a unit from `units`, whose sizes are `scales`; "min" and "GB" go
 * by their initial. */
static bool parse_with_unit(const char *text, const char *units, const double *scales,
                            double *value) {
    char *end;
    *value = strtod_l(text, &end, w2v_c_locale());
    if (end == text) return false;
    end += strspn(end, " ");
    const char *unit = *end ? strchr(units, tolower((unsigned char)*end)) : units;
    if (!unit || (*end && choice_index("|b|ib|ec|in|our|ours|ay|ays", end + 1) < 0)) return false;
    *value *= scales[unit - units];
    return isfinite(*value);
}

/* Also Slurm's [DAYS-]HOURS:MINUTES:SECONDS and MINUTES:SECONDS. */
static bool parse_time(const char *text, double *seconds) {
    if (!strchr(text, ':'))
        return parse_with_unit(text, "smhd", (double[]){1, 60, 3600, 86400}, seconds);
    char *end;
    double days = strchr(text, '-') ? (double)strtoul(text, &end, 10) : 0;
    if (strchr(text, '-')) text = strchr(text, '-') + 1;
    int fields = 0;
    for (*seconds = 0; isdigit((unsigned char)*text); text = end + (*end == ':'), fields++)
        *seconds = *seconds * 60 + (double)strtoul(text, &end, 10);
    *seconds += days * 86400;
    return !*text && (fields == 3 || (fields == 2 && days == 0));
}

static bool is_real(const w2v_option *option) {
    return option->kind == W2V_OPTION_REAL || option->kind == W2V_OPTION_TIME ||
           option->kind == W2V_OPTION_SIZE;
}

static void store_number(const w2v_option *option, void *target, int64_t integer, double real) {
    if (is_real(option))
        FIELD(double) = real;
    else if (option->kind == W2V_OPTION_INT64)
        FIELD(int64_t) = integer;
    else
        FIELD(int) = (int)integer;
}

static w2v_status set_number(const w2v_option *option, void *target, const char *text) {
    bool whole = !is_real(option);
    int64_t integer = 0;
    double real = 0;
    bool parsed = whole                             ? parse_integer(text, &integer)
                  : option->kind == W2V_OPTION_TIME ? parse_time(text, &real)
                  : option->kind == W2V_OPTION_SIZE
                      ? parse_with_unit(text, "bkmgt", (double[]){1, 1e3, 1e6, 1e9, 1e12}, &real)
                      : w2v_parse_real(text, &real);
    if (whole) real = (double)integer;
    if (!parsed || real < option->min || real > option->max)
        return W2V_BAD_USAGE(
            "--%s takes %s from %.10g to %.10g, not '%s'", option->name,
            whole                             ? "a whole number"
            : option->kind == W2V_OPTION_TIME ? "a time such as 90s, 10m or 1:30:00, in seconds"
            : option->kind == W2V_OPTION_SIZE ? "a size such as 400M or 8G, in bytes"
                                              : "a number",
            option->min, option->max, text);
    /* A typed -1 must not be taken for "auto", so it becomes the nearest other number. */
    if (real == W2V_AUTO && automatic_word(option)) real = nextafter(real, 0);
    store_number(option, target, integer, real);
    return w2v_ok();
}

static w2v_status set_window(const w2v_option *option, void *target, const char *text) {
    if (strcasecmp(text, "line") == 0) {
        FIELD(w2v_window) = (w2v_window){W2V_WINDOW_LINE, W2V_WINDOW_LINE};
        return w2v_ok();
    }
    char *end;
    long left = strtol(text, &end, 10), right = left;
    if (end != text && *end == ',' && end[1]) right = strtol(end + 1, &end, 10);
    if (*end || W2V_MIN(left, right) < 0 || W2V_MAX(left, right) < 1 ||
        W2V_MAX(left, right) > INT32_MAX)
        return W2V_BAD_USAGE("--%s takes a number from 1 to %d, LEFT,RIGHT or 'line', not '%s'",
                             option->name, INT32_MAX, text);
    FIELD(w2v_window) = (w2v_window){(int)left, (int)right};
    return w2v_ok();
}

/* For the kinds that do not keep `text`. */
static w2v_status set_from_text(const w2v_option *option, void *target, const char *text) {
    const char *automatic = automatic_word(option);
    if (automatic && strcasecmp(text, automatic) == 0) {
        store_number(option, target, W2V_AUTO, W2V_AUTO);
        return w2v_ok();
    }
    switch (option->kind) {
    case W2V_OPTION_FLAG: return set_flag(option, target, text);
    case W2V_OPTION_CHOICE: return set_choice(option, target, text);
    case W2V_OPTION_WINDOW: return set_window(option, target, text);
    default: return set_number(option, target, text);
    }
}

w2v_status w2v_option_set(const w2v_option *option, void *target, const char *text) {
    if (option->kind == W2V_OPTION_LIST) return w2v_list_add(&FIELD(w2v_list), text);
    if (option->kind != W2V_OPTION_TEXT) return set_from_text(option, target, text);
    FIELD(const char *) = text;
    return w2v_ok();
}

void w2v_options_reset(const w2v_option *table, void *target) {
    for (; table->name; table++)
        if (table->initial) w2v_option_set(table, target, table->initial);
}

json_t *w2v_json_text(const char *text) {
    size_t size = 4 * strlen(text) + 1;
    char *escaped = malloc(size);
    json_t *string = escaped ? json_string(w2v_escape(text, escaped, size)) : nullptr;
    free(escaped);
    return string;
}

static json_t *to_json(const w2v_option *option, const void *target) {
    const char *automatic = automatic_word(option);
    char choice[VALUE_BYTES];
    switch (option->kind) {
    case W2V_OPTION_FLAG: return json_boolean(FIELD(bool));
    case W2V_OPTION_TEXT:
        return FIELD(const char *) ? w2v_json_text(FIELD(const char *)) : json_null();
    case W2V_OPTION_TIME:
    case W2V_OPTION_SIZE:
    case W2V_OPTION_REAL:
        if (automatic && FIELD(double) == W2V_AUTO) return json_string(automatic);
        return isfinite(FIELD(double)) ? json_real(FIELD(double)) : json_string("not finite");
    case W2V_OPTION_WINDOW: {
        w2v_window window = FIELD(w2v_window);
        if (window.left != window.right) return json_sprintf("%d,%d", window.left, window.right);
        return window.left == W2V_WINDOW_LINE ? json_string("line") : json_integer(window.left);
    }
    case W2V_OPTION_LIST: return json_null();
    default: {
        int64_t value = option->kind == W2V_OPTION_INT64 ? FIELD(int64_t) : FIELD(int);
        if (automatic && value == W2V_AUTO) return json_string(automatic);
        if (option->kind == W2V_OPTION_CHOICE && choice_at(option->argument, (int)value, choice))
            return json_string(choice);
        return json_integer(value);
    }
    }
}

bool w2v_option_is_equal(const w2v_option *option, const void *a, const void *b) {
    json_t *first = to_json(option, a), *second = to_json(option, b);
    bool equal = json_equal(first, second);
    json_decref(second);
    json_decref(first);
    return equal;
}

void w2v_options_to_json(const w2v_option *table, const void *target, bool recorded_only,
                         json_t *object) {
    for (; table->name; table++) {
        if (recorded_only && !table->recorded) continue;
        char key[VALUE_BYTES];
        snprintf(key, sizeof key, "%s", table->name);
        for (char *dash = key; (dash = strchr(dash, '-'));) *dash = '_';
        json_object_set_new(object, key, to_json(table, target));
    }
}

w2v_status w2v_option_from_json(const w2v_option *option, void *target, const json_t *value) {
    if (!value || json_is_null(value)) return w2v_ok();
    if (json_is_string(value)) return w2v_option_set(option, target, json_string_value(value));
    if (option->kind == W2V_OPTION_TEXT || option->kind == W2V_OPTION_LIST)
        return W2V_BAD_USAGE("--%s takes text", option->name);
    char text[VALUE_BYTES] = "";
    json_dumpb(value, text, sizeof text - 1, JSON_ENCODE_ANY);
    return set_from_text(option, target, text);
}

w2v_status w2v_options_check(const w2v_option *table, const void *target) {
    for (; table->name; table++) {
        w2v_list parsed = {}; /* as large as any field */
        w2v_option alone = *table;
        alone.offset = 0;
        json_t *value = to_json(table, target);
        w2v_status status = w2v_option_from_json(&alone, &parsed, value);
        json_decref(value);
        W2V_CHECK(status);
    }
    return w2v_ok();
}
