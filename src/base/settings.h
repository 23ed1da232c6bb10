/* The tables that describe w2v_settings. */
#ifndef W2V_BASE_SETTINGS_H
#define W2V_BASE_SETTINGS_H

#include "base/option.h"

extern const w2v_option w2v_text_options[], w2v_vocabulary_options[], w2v_training_options[],
    w2v_device_options[], w2v_job_options[], w2v_resource_options[], w2v_event_options[],
    w2v_graph_options[];

constexpr double W2V_USUAL_SAMPLE = 1e-3;
#define W2V_FORMAT_NAMES "safetensors|binary|text|fixed|fasttext"

/* What --subwords and --buckets say; zeros without them. */
typedef struct {
    int shortest, longest;
    uint32_t buckets;
} w2v_ngrams;

w2v_status w2v_ngrams_of(const w2v_settings *settings, w2v_ngrams *out);

/* Sets an option of any table that describes a struct which starts with the settings. If it is one
 * of theirs, it is marked as given. */
w2v_status w2v_settings_give(w2v_settings *settings, const w2v_option *option, const char *value);

/* Our name for what word2vec.c, gensim, fastText or node2vec calls so; or else the name itself. */
const char *w2v_own_name_for(const char *name);

/* Points the settings at copies of their strings, which take the place of those in `strings`. */
w2v_status w2v_settings_copy_strings(w2v_settings *settings, void **strings);

w2v_status w2v_settings_check_ranges(const w2v_settings *settings);

/* An option that is empty counts as not given, which takes back one that a model has handed down.
 */
static inline bool w2v_is_named(const char *option) { return option && *option; }

/* The options that say how a source is read. */
w2v_status w2v_settings_check_source(const w2v_settings *settings);

/* Gives node2vec's values to the fields that w2v_settings_from_json would set. */
w2v_status w2v_settings_take_graph_defaults(w2v_settings *settings);

/* Ranges, and settings that exclude each other. */
w2v_status w2v_settings_check(const w2v_settings *settings);

/* An object keyed by field name. */
json_t *w2v_settings_to_json(const w2v_settings *settings, bool recorded_only);

/* Reads the recorded settings into the fields that are at their default and were not given.
 * Strings are borrowed from `object`. */
w2v_status w2v_settings_from_json(w2v_settings *settings, const json_t *object);

#endif
