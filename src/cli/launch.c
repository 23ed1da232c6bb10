#include "cli/launch.h"

#include "base/ranks.h"
#include "base/system.h"

#include <libgen.h>
#include <limits.h>
#include <unistd.h>

/* Beside the program in a build folder, and in ../lib/w2v once installed. */
static void find_plugin(char *path, size_t size) {
    char program[PATH_MAX];
    const char *folder = realpath("/proc/self/exe", program) ? dirname(program) : ".";
    snprintf(path, size, "%s/../lib/w2v/" W2V_MPI_LIBRARY, folder);
    if (access(path, F_OK) != 0) snprintf(path, size, "%s/" W2V_MPI_LIBRARY, folder);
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

static w2v_status compare_with_first(const char *key, const json_t *value) {
    char *text = json_dumps(value, JSON_ENCODE_ANY);
    if (!text) return W2V_BAD_DATA("out of memory");
    bool same;
    w2v_status status = w2v_ranks_compare(XXH3_64bits(text, strlen(text)), &same);
    free(text);
    if (status.code != W2V_OK || same) return status;
    return W2V_BAD_USAGE(
        "its setting of '%s' differs from rank 0's, so the ranks cannot train one model; for "
        "a sweep of separate jobs, pass --independent",
        key);
}

w2v_status w2v_join_launch(w2v_arguments *arguments) {
    if (arguments->independent || w2v_ranks_launched() == 1) return w2v_ok();
    char plugin[PATH_MAX + 64];
    find_plugin(plugin, sizeof plugin);
    W2V_CHECK(w2v_ranks_join(plugin));
    if (arguments->dry_run)
        return W2V_BAD_USAGE("--dry-run takes one process; start it without mpirun or srun");
    arguments->quiet |= !w2v_is_first_rank();
    int fair_share = (int)W2V_MAX(sysconf(_SC_NPROCESSORS_ONLN) / w2v_ranks()->local_count, 1);
    if (arguments->settings.threads == W2V_AUTO)
        w2v_threads_set_default(W2V_MIN(w2v_threads(W2V_AUTO), fair_share));

    json_t *job = job_json(arguments), *value;
    const char *key;
    w2v_status status = w2v_ok();
    json_object_foreach(job, key, value)
        if (status.code == W2V_OK) status = compare_with_first(key, value);
    json_decref(job);
    return status;
}
