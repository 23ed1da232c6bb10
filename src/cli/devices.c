/* The devices command. */
#include "cli/print.h"

/* Returns the self-check's result. */
static w2v_status describe_gpu(int device, bool print, json_t *gpus) {
    w2v_gpu gpu;
    W2V_CHECK(w2v_gpu_describe(device, &gpu));
    w2v_status status = w2v_gpu_check(device);
    const char *verdict = status.code == W2V_OK ? "passed" : "failed";
    if (print)
        printf("cuda:%d\t%s\tsm_%d%d\t%d multiprocessors\t%.1f GB\tself-check %s\n", device,
               gpu.name, gpu.major, gpu.minor, gpu.multiprocessors, (double)gpu.memory_bytes / 1e9,
               verdict);
    json_array_append_new(gpus, json_pack("{s:o, s:s, s:o, s:i, s:I, s:s}", "device",
                                          json_sprintf("cuda:%d", device), "name", gpu.name,
                                          "capability", json_sprintf("%d.%d", gpu.major, gpu.minor),
                                          "multiprocessors", gpu.multiprocessors, "memory_bytes",
                                          (json_int_t)gpu.memory_bytes, "self_check", verdict));
    return status;
}

static w2v_status run_devices(const w2v_arguments *arguments) {
    int threads = w2v_threads(W2V_AUTO), count;
    w2v_status found = w2v_gpu_count(&count), status = w2v_ok();
    if (!arguments->json) printf("cpu\t%s\t%d threads\n", w2v_cpu_isa(), threads);
    if (!arguments->json && count == 0) printf("cuda\tnone\t%s\n", found.message);
    json_t *gpus = json_array();
    for (int device = 0; device < count; device++)
        w2v_status_share(&status, describe_gpu(device, !arguments->json, gpus));
    if (arguments->json)
        w2v_status_share(&status,
                         w2v_print_json(json_pack("{s:{s:s, s:i}, s:O, s:s*}", "cpu", "isa",
                                                  w2v_cpu_isa(), "threads", threads, "gpus", gpus,
                                                  "reason", count ? nullptr : found.message),
                                        "-"));
    json_decref(gpus);
    return status;
}

const w2v_command w2v_devices_command = {
    .name = "devices",
    .usage = "",
    .summary = "Show the CPUs, the instruction set and the GPUs, with each GPU's self-check",
    .least_words = 0,
    .most_words = 0,
    .tables = {w2v_resource_options, w2v_common_options},
    .run = run_devices,
};
