/* Safetensors files of matrices that are not vectors: an SVD's factors, networks, a map. */
#ifndef W2V_MODEL_BUNDLE_H
#define W2V_MODEL_BUNDLE_H

#include "model/tensors.h"

/* `kind` is the metadata's `format`. */
w2v_status w2v_bundle_save(const char *path, const char *kind, const w2v_tensor *tensors,
                           size_t count);

/* Completes the tensors, which then lie in `memory`. Free that after a failure too. */
w2v_status w2v_bundle_load(const char *path, const char *kind, w2v_tensor *tensors, size_t count,
                           w2v_region *memory);

#endif
