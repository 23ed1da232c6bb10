/* Finding and joining phrases, in one pass or several. */
#include "corpus/read.h"
#include "phrases/list.h"

#include <stdio.h>
#include <sys/stat.h>

typedef struct {
    const w2v_phrases_job *job;
    const w2v_monitor *monitor;
    w2v_settings settings;
    w2v_phrase_list given;
    w2v_output *list;
    w2v_phrases_result *result;
} phrasing;

static w2v_status write_text(const phrasing *p, const w2v_corpus *corpus,
                             const w2v_phrase_table *table, const char *path) {
    w2v_tokenizer tokenizer;
    w2v_input *earlier = nullptr;
    w2v_output *output = nullptr;
    struct stat info;
    w2v_status status;
    W2V_TRY(w2v_tokenizer_init(&tokenizer, &p->settings));
    if (path == p->job->text && p->job->spares_other_text && !w2v_output_is_stream(path) &&
        stat(path, &info) == 0 && info.st_size > 0)
        W2V_TRY(w2v_input_create(path, &earlier));
    W2V_TRY(w2v_output_create(path, &output));
    status = w2v_phrases_join(
        corpus, table, (char)(tokenizer.separator ? tokenizer.separator : ' '),
        tokenizer.separator && !tokenizer.plain_quotes, output, earlier, &p->result->joined);
done:
    w2v_input_destroy(earlier);
    return w2v_output_finish(output, status);
}

/* Without a `path` it only finds the phrases. */
static w2v_status run_pass(const phrasing *p, int pass, const w2v_source *source,
                           const char *path) {
    w2v_corpus *corpus = nullptr;
    w2v_phrase_table table = {};
    w2v_status status;
    W2V_TRY(w2v_read(source, &p->settings, (w2v_reading){.keeps_line_ends = true}, p->monitor,
                     &corpus));
    W2V_TRY(p->job->apply ? w2v_phrase_list_select(&p->given, pass, &corpus->vocab, &table)
                          : w2v_phrases_find(corpus, &p->settings, p->job->rule, &table));
    p->result->phrases += table.count;
    if (path) W2V_TRY(write_text(p, corpus, &table, path));
    if (p->list) w2v_phrase_list_write(&table, &corpus->vocab, pass, p->list);
done:
    w2v_phrases_free(&table);
    w2v_corpus_destroy(corpus);
    return status;
}

/* Each later pass reads what the last one wrote to a scratch file, which is folded and UTF-8 by
 * then. */
static w2v_status run_passes(phrasing *p, const w2v_source *source, int passes) {
    w2v_spool scratch[2] = {};
    char paths[2][32];
    w2v_status status = w2v_ok();
    for (int pass = 0; pass < passes; pass++) {
        const char *input = paths[1 - pass % 2], *path = p->job->text;
        w2v_spool_close(&scratch[pass % 2]);
        if (pass + 1 < passes) {
            W2V_TRY(w2v_spool_open(&scratch[pass % 2], nullptr, 0));
            snprintf(paths[pass % 2], sizeof *paths, "/dev/fd/%d", scratch[pass % 2].file);
            path = paths[pass % 2];
        }
        W2V_TRY(run_pass(p, pass, pass ? &(w2v_source){&input, 1} : source, path));
        p->settings.tokenize = W2V_TOKENIZE_SPACE;
        p->settings.encoding = "bytes";
        p->settings.field = p->settings.group = p->settings.item = p->settings.order = nullptr;
    }
done:
    for (int i = 0; i < 2; i++) w2v_spool_close(&scratch[i]);
    return status;
}

w2v_status w2v_phrases(const w2v_source *source, const w2v_settings *settings,
                       const w2v_phrases_job *job, const w2v_monitor *monitor,
                       w2v_phrases_result *out) {
    *out = (w2v_phrases_result){};
    phrasing p = {job, monitor, *settings, .result = out};
    p.settings.min_count = 1;
    if (settings->graph) return W2V_BAD_USAGE("phrases are found in text, and not in a graph");
    w2v_status status;
    if (job->apply) W2V_TRY(w2v_phrase_list_read(job->apply, &p.given));
    if (job->list) W2V_TRY(w2v_output_create(job->list, &p.list));
    status = run_passes(&p, source, job->apply ? p.given.passes : job->passes);
done:
    w2v_phrase_list_free(&p.given);
    return w2v_output_finish(p.list, status);
}
