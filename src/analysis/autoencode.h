/* Training an autoencoder on a model's rows, and passing rows through one. */
#ifndef W2V_ANALYSIS_AUTOENCODE_H
#define W2V_ANALYSIS_AUTOENCODE_H

#include "analysis/network.h"
#include "model/model.h"

/* `hidden` and `epochs` may be W2V_AUTO. */
typedef struct {
    int code, hidden, epochs;
    double rate;
    uint64_t seed;
} w2v_autoencode_job;

/* A tenth of the rows chooses the best epoch. Another tenth is held out from that too, and gives
 * the errors, which are the mean squared distance of a row from its reconstruction. */
typedef struct {
    size_t held_out;
    int epochs, best_epoch;
    double error, svd_error;
} w2v_autoencode_result;

/* Zero `net` first, and free it after a failure too. */
w2v_status w2v_autoencoder_train(w2v_algebra *algebra, const w2v_model *model,
                                 const w2v_autoencode_job *job, const w2v_monitor *monitor,
                                 w2v_autoencoder *net, w2v_autoencode_result *result);

/* Encodes or decodes every row. If `error` is given, it is that of the encoded rows'
 * reconstruction. `out` needs destroying after a failure too. */
w2v_status w2v_autoencoder_convert(const w2v_autoencoder *net, w2v_half half,
                                   const w2v_model *model, w2v_model **out, double *error);

#endif
