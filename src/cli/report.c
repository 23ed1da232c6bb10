#include "cli/report.h"

#include "base/system.h"
#include "cli/print.h"

w2v_status w2v_report_write(const w2v_report *report, const w2v_timing *timing, const char *path) {
    json_t *loss = json_array(), *centres = json_array();
    for (int epoch = 0; epoch < report->settings.epochs; epoch++) {
        json_array_append_new(loss, w2v_json_number(report->loss[epoch]));
        json_array_append_new(centres, json_integer((json_int_t)report->centres[epoch]));
    }
    json_t *seconds =
        json_pack("{s:f, s:f, s:f, s:f, s:f}", "read", timing->read, "setup", report->setup_seconds,
                  "train", report->train_seconds, "write", timing->write, "total", timing->total);
    double speed = (double)report->tokens * report->settings.epochs / report->train_seconds;
    return w2v_print_json(json_pack("{s:o, s:s, s:I, s:I, s:o, s:o, s:o, s:o, s:I}", "settings",
                                    w2v_settings_to_json(&report->settings, false), "device",
                                    report->device, "vocabulary", (json_int_t)report->vocabulary,
                                    "tokens", (json_int_t)report->tokens, "tokens_trained", centres,
                                    "loss", loss, "seconds", seconds, "words_per_second",
                                    w2v_json_number(speed), "peak_memory_bytes",
                                    (json_int_t)w2v_peak_memory_bytes()),
                          path);
}

bool w2v_is_report_file(const char *path) {
    json_t *document = json_load_file(path, 0, NULL);
    bool matches = json_object_get(document, "words_per_second") != NULL;
    json_decref(document);
    return matches;
}
