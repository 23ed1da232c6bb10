#include "model/inherit.h"

#include "text/tokenize.h"

w2v_status w2v_load_init(const w2v_settings *settings, w2v_model **loaded, const w2v_model **init) {
    *loaded = nullptr;
    if (settings->init && settings->init_model)
        return W2V_BAD_USAGE("give `init` or `init_model`, not both");
    if (settings->init) W2V_CHECK(w2v_model_load(settings->init, loaded));
    *init = settings->init ? *loaded : settings->init_model;
    if (!*init && (settings->freeze || settings->keep_vocab))
        return W2V_BAD_USAGE("--%s needs --init, for what to keep",
                             settings->freeze ? "freeze" : "keep-vocab");
    if (*init && (*init)->dim > W2V_MAX_DIM)
        return W2V_BAD_DATA("%s has %d dimensions, and training takes up to %d",
                            w2v_name_of_init(settings), (*init)->dim, W2V_MAX_DIM);
    return w2v_ok();
}

/* Some of what a model records belongs to the run that made it, and not to the next. */
static w2v_status inherit(const w2v_model *model, w2v_settings *settings) {
    json_t *options = json_copy(model->recorded); /* its strings stay the model's */
    const char *const of_one_run[] = {"lr", "in_flight", "keep_vocab"};
    for (size_t i = 0; i < W2V_COUNT(of_one_run); i++) json_object_del(options, of_one_run[i]);
    /* What "auto" would have chosen is chosen anew, for this text and this window. */
    const w2v_settings *then = &model->settings;
    if (then->sample == W2V_USUAL_SAMPLE || json_object_get(options, "sample_is_relaxed"))
        json_object_del(options, "sample");
    if ((then->window_weights == W2V_WEIGHTS_FLAT) == (then->window.left == W2V_WINDOW_LINE))
        json_object_del(options, "window_weights");
    if (!model->tables[W2V_OUTPUT].values) json_object_del(options, "offset");
    /* An option for another kind of source takes the place of the model's. */
    const char *const of_a_source[] = {"field", "graph", "group", "item", "order"};
    bool names_another = (settings->graph && !then->graph) || (settings->field && !then->field) ||
                         (settings->group && (!then->group || !*settings->group));
    for (size_t i = 0; names_another && i < W2V_COUNT(of_a_source); i++)
        json_object_del(options, of_a_source[i]);
    w2v_status status = w2v_settings_from_json(settings, options);
    json_decref(options);
    return status;
}

/* Words that are split in another way would not be the model's. Bare vectors do not say how. */
static w2v_status check_splitting(const w2v_model *init, const w2v_settings *settings) {
    bool is_split =
        !settings->graph && !w2v_is_named(settings->group) && !w2v_has_table_items(init);
    if (!is_split || !json_object_get(init->recorded, "tokenize")) return w2v_ok();
    w2v_tokenizer then, now;
    W2V_CHECK(w2v_tokenizer_init(&then, &init->settings));
    w2v_status status = w2v_tokenizer_init(&now, settings);
    if (status.code == W2V_OK && now.mode == then.mode && now.separator == then.separator)
        return status;
    if (then.separator)
        return W2V_BAD_USAGE("%s was split at --separator '%s', and the new text must be too; "
                             "leave out --tokenize and --separator",
                             w2v_name_of_init(settings), init->settings.separator);
    return W2V_BAD_USAGE("%s was split by --tokenize %s, and the new text must be too; leave out "
                         "--tokenize and --separator",
                         w2v_name_of_init(settings),
                         json_string_value(json_object_get(init->recorded, "tokenize")));
}

/* The command line that made a model of format version 1 goes on splitting as it did then. */
static void keep_splitting(const w2v_model *model, w2v_settings *settings) {
    if (model->settings.tokenize == W2V_TOKENIZE_LETTERS &&
        settings->tokenize == W2V_TOKENIZE_WORDS)
        settings->tokenize = W2V_TOKENIZE_LETTERS;
    settings->plain_quotes |= model->settings.plain_quotes;
}

w2v_status w2v_inherit_settings(const w2v_model *init, const w2v_model *resumed,
                                w2v_settings *settings) {
    if (init || resumed) keep_splitting(resumed ? resumed : init, settings);
    if (init) W2V_CHECK(inherit(resumed ? resumed : init, settings));
    if (init && settings->dim == W2V_AUTO) settings->dim = init->dim;
    if (settings->graph && !(init && init->settings.graph))
        W2V_CHECK(w2v_settings_take_graph_defaults(settings));
    W2V_CHECK(w2v_settings_check(settings));
    if (!init) return w2v_ok();
    if (settings->dim != init->dim)
        return W2V_BAD_USAGE("--dim is %d, but %s has %d dimensions", settings->dim,
                             w2v_name_of_init(settings), init->dim);
    w2v_ngrams ngrams;
    W2V_CHECK(w2v_ngrams_of(settings, &ngrams));
    if (w2v_has_subwords(init) && memcmp(&ngrams, &init->ngrams, sizeof ngrams) != 0)
        return W2V_BAD_USAGE(
            "%s was trained with --subwords %s --buckets %u; keep those, or start from its "
            "words' vectors alone, as `w2v convert` writes them to a .bin",
            w2v_name_of_init(settings), init->settings.subwords, init->ngrams.buckets);
    return resumed ? w2v_ok() : check_splitting(init, settings);
}
