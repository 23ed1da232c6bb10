#include "model/bundle.h"

#include <string.h>

#define VERSION "1"

w2v_status w2v_bundle_save(const char *path, const char *kind, const w2v_tensor *tensors,
                           size_t count) {
    w2v_output *output;
    W2V_CHECK(w2v_output_create(path, &output));
    json_t *metadata = json_pack("{s:s, s:s}", "format", kind, "version", VERSION);
    return w2v_output_finish(output, w2v_tensors_write(metadata, tensors, count, output));
}

w2v_status w2v_bundle_load(const char *path, const char *kind, w2v_tensor *tensors, size_t count,
                           w2v_region *memory) {
    w2v_input *input;
    w2v_span head;
    w2v_tensor_file file = {};
    w2v_status status;
    W2V_TRY(w2v_input_create(path, &input));
    W2V_TRY(w2v_input_peek(input, 16, &head));
    if (w2v_tensors_match(head)) W2V_TRY(w2v_tensors_open(input, false, memory, &file));
    if (strcmp(w2v_tensors_metadata(&file, "format"), kind) != 0)
        W2V_TRY(W2V_BAD_DATA("%s is not a %s file", path, kind));
    if (strcmp(w2v_tensors_metadata(&file, "version"), VERSION) != 0)
        W2V_TRY(W2V_BAD_DATA("%s has a later format than this w2v reads; upgrade it", path));
    for (size_t i = 0; i < count; i++) W2V_TRY(w2v_tensors_find(&file, &tensors[i]));
done:
    json_decref(file.header);
    w2v_input_destroy(input);
    return status;
}
