#include "cli/launch.h"

#include <libgen.h>
#include <limits.h>
#include <unistd.h>

#define PLUGIN "libw2v-mpi.so"

/* Beside the program in a build folder, and in ../lib/w2v once installed. */
static void find_plugin(char *path, size_t size) {
    char program[PATH_MAX];
    const char *folder = realpath("/proc/self/exe", program) ? dirname(program) : ".";
    snprintf(path, size, "%s/../lib/w2v/" PLUGIN, folder);
    if (access(path, F_OK) != 0) snprintf(path, size, "%s/" PLUGIN, folder);
}

static json_t *list_json(const w2v_list *list) {
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(array, w2v_json_text(list->items[i]));
    return array;
}

/* All but what suits a rank to its node. */
static json_t *job_json(const w2v_arguments *arguments) {
    const char *const own[] = {"threads", "device", "isa", "memory", "time_limit"};
    json_t *job = w2v_settings_to_json(&arguments->settings, false);
    for (size_t i = 0; i < W2V_COUNT(own); i++) json_object_del(job, own[i]);
    json_object_set_new(job, "output", list_json(&arguments->outputs));
    json_object_set_new(job, "corpus", list_json(&arguments->words));
    return job;
}

static w2v_status compare_with_first(w2v_ranks *ranks, const char *key, const json_t *value) {
    char *text = json_dumps(value, JSON_ENCODE_ANY);
    if (!text) return W2V_NO_MEMORY("out of memory");
    bool same;
    w2v_status status = w2v_ranks_compare_text(ranks, text, &same);
    free(text);
    if (status.code != W2V_OK || same) return status;
    return W2V_BAD_USAGE(
        "its setting of '%s' differs from rank 0's, so the ranks cannot train one model; for "
        "a sweep of separate jobs, pass --independent",
        key);
}

w2v_status w2v_join_launch(w2v_arguments *arguments) {
    w2v_settings *settings = &arguments->settings;
    char plugin[PATH_MAX + 64];
    find_plugin(plugin, sizeof plugin);
    W2V_CHECK(w2v_ranks_join(plugin, &settings->ranks));
    if (!settings->ranks) return w2v_ok();
    arguments->quiet |= w2v_rank(settings->ranks) > 0;
    json_t *job = job_json(arguments), *value;
    const char *key;
    w2v_status status = w2v_ok();
    json_object_foreach(job, key, value)
        if (status.code == W2V_OK) status = compare_with_first(settings->ranks, key, value);
    json_decref(job);
    return status;
}
