#include "cli/report.h"

#include "cli/print.h"

#include <sys/resource.h>

w2v_status w2v_report_write(const w2v_report *report, const w2v_timing *timing, const char *path) {
    json_t *loss = json_array(), *centres = json_array();
    for (int epoch = 0; epoch < report->settings.epochs; epoch++) {
        json_array_append_new(loss, w2v_json_number(report->loss[epoch]));
        json_array_append_new(centres, json_integer((json_int_t)report->centres[epoch]));
    }
    json_t *seconds =
        json_pack("{s:f, s:f, s:f, s:f, s:f}", "read", timing->read, "setup", report->setup_seconds,
                  "train", report->train_seconds, "write", timing->write, "total", timing->total);
    json_t *merges =
        report->workers < 2
            ? nullptr
            : json_pack("{s:i, s:I, s:I, s:o}", "workers", report->workers, "count",
                        (json_int_t)report->merges, "bytes", (json_int_t)report->merged_bytes,
                        "seconds", w2v_json_number(report->merge_seconds));
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    double speed = (double)report->tokens * report->epochs_trained / report->train_seconds;
    return w2v_print_json(
        json_pack("{s:o, s:s, s:I, s:I, s:o, s:o, s:o, s:o, s:I, s:o*}", "settings",
                  w2v_settings_to_json(&report->settings, false), "device", report->device,
                  "vocabulary", (json_int_t)report->vocabulary, "tokens",
                  (json_int_t)report->tokens, "tokens_trained", centres, "loss", loss, "seconds",
                  seconds, "words_per_second", w2v_json_number(speed), "peak_memory_bytes",
                  (json_int_t)usage.ru_maxrss * 1024, "merges", merges),
        path);
}

w2v_status w2v_estimate_print(const w2v_estimate *estimate, double read_seconds, bool json) {
    if (json)
        return w2v_print_json(json_pack("{s:I, s:I, s:s, s:I, s:I, s:I, s:o}", "vocabulary",
                                        (json_int_t)estimate->vocabulary, "tokens",
                                        (json_int_t)estimate->tokens, "device", estimate->device,
                                        "host_memory_bytes", (json_int_t)estimate->host_bytes,
                                        "device_memory_bytes", (json_int_t)estimate->device_bytes,
                                        "scratch_bytes", (json_int_t)estimate->disk_bytes,
                                        "estimated_seconds",
                                        w2v_json_number(read_seconds + estimate->seconds)),
                              "-");
    printf("vocabulary\t%zu\ntokens\t%llu\ndevice\t%s\n", estimate->vocabulary,
           (unsigned long long)estimate->tokens, estimate->device);
    printf("host memory\t%.0f MB\ndevice memory\t%.0f MB on a GPU\nscratch\t%.0f MB\n",
           (double)estimate->host_bytes / 1e6, (double)estimate->device_bytes / 1e6,
           (double)estimate->disk_bytes / 1e6);
    if (isnan(estimate->seconds))
        puts("estimated time\tunknown, as the job does not fit here");
    else
        printf("estimated time\t%.0f s\n", read_seconds + estimate->seconds);
    return w2v_ok();
}
