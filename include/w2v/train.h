/* Training. */
#ifndef W2V_TRAIN_H
#define W2V_TRAIN_H

#include "model.h"

W2V_BEGIN

typedef struct {
    w2v_settings settings; /* with every automatic choice filled in */
    char device[160];
    size_t vocabulary;
    uint64_t tokens;      /* read per epoch, rare words included */
    uint64_t *centres;    /* [epochs] tokens trained, after rare words and subsampling */
    double *loss;         /* [epochs] mean per logistic term or prediction */
    double setup_seconds; /* choosing, checking and filling the device */
    double train_seconds;
    double epochs_trained;         /* in that time; fewer than all after a resume */
    int workers;                   /* GPUs, or ranks on CPUs; each trains a replica */
    uint64_t merges, merged_bytes; /* of the replicas; the bytes are what one worker puts in */
    double merge_seconds;          /* NaN on GPUs, which merge while the host goes on */
    void *strings;                 /* holds those of `settings` */
} w2v_report;

/* `report` may be NULL; otherwise release it with w2v_report_clear, after a failure too.
 * With a checkpoint, W2V_STOPPED means that it was saved, and that the same calls will go on. */
w2v_status w2v_train(const w2v_corpus *corpus, const w2v_settings *settings,
                     const w2v_monitor *monitor, w2v_model **out, w2v_report *report);
void w2v_report_clear(w2v_report *report);

/* ---- A run, step by step ---- */

/* It holds the model that the run starts from, the checkpoint's lock, and the device. */
typedef struct w2v_trainer w2v_trainer;

/* The settings and their strings are copied. A time limit counts from here. */
w2v_status w2v_trainer_create(const w2v_settings *settings, const w2v_monitor *monitor,
                              w2v_trainer **out);

/* The same with `init_model` and `keep_vocab`, but that very model is trained, and stays the
 * caller's. Its tables move only if they are not yet laid out for training, as after loading. */
w2v_status w2v_trainer_create_in_place(w2v_model *model, const w2v_settings *settings,
                                       const w2v_monitor *monitor, w2v_trainer **out);
void w2v_trainer_destroy(w2v_trainer *trainer);

/* One of these two comes first. Reading starts CUDA meanwhile, and keeps its work beside a
 * checkpoint. A corpus that is given must outlive the trainer. */
w2v_status w2v_trainer_read(w2v_trainer *trainer, const w2v_source *source);
w2v_status w2v_trainer_set_corpus(w2v_trainer *trainer, const w2v_corpus *corpus);
const w2v_corpus *w2v_trainer_corpus(const w2v_trainer *trainer);

/* Trains up to the end of so many more epochs, or with W2V_AUTO of all. The result is the same
 * however the run is divided. It can go on after W2V_STOPPED, but after no other failure. */
w2v_status w2v_trainer_run(w2v_trainer *trainer, int epochs);
int w2v_trainer_epochs_left(const w2v_trainer *trainer);

/* The model as it is now, which stays the trainer's, and changes as the run goes on. What the
 * caller writes to its tables is trained further, unless there are several replicas. */
w2v_status w2v_trainer_model(w2v_trainer *trainer, w2v_model **out);
const w2v_report *w2v_trainer_report(const w2v_trainer *trainer);

/* Ends the run where it is, and gives the caller the model. */
w2v_status w2v_trainer_finish(w2v_trainer *trainer, w2v_model **out);

/* ---- Small updates ---- */

/* Trains a model in place on a little text at a time, on one CPU thread. Its time follows that
 * text, where a trainer's also follows the vocabulary. Noise and subsampling go by the model's
 * counts. */
typedef struct w2v_updater w2v_updater;

typedef struct {
    const uint32_t *rows; /* of the model, with W2V_END_OF_LINE after each sentence */
    size_t row_count;
    int epochs;
    double alpha, lr_end;
    const float *paces; /* these five are as in the settings */
    size_t pace_count;
} w2v_update;

/* The model must come from training or w2v_model_create, have no subwords, and outlive the updater.
 */
w2v_status w2v_updater_create(w2v_model *model, const w2v_settings *settings, w2v_updater **out);
w2v_status w2v_updater_run(w2v_updater *updater, const w2v_update *update, double *loss_sum);
void w2v_updater_destroy(w2v_updater *updater);

/* ---- Before a run ---- */

/* Fails as any run with these settings would, so that nobody waits for a corpus to learn it. */
w2v_status w2v_settings_validate(const w2v_settings *settings);

/* An untrained model of these words, but for the rows that a starting model has. */
w2v_status w2v_model_create(w2v_words words, const w2v_settings *settings, w2v_model **out);

/* The model as training would start it. */
w2v_status w2v_model_start(const w2v_corpus *corpus, const w2v_settings *settings, w2v_model **out);

typedef struct {
    char device[160];
    size_t vocabulary;
    uint64_t tokens;
    uint64_t host_bytes, disk_bytes;
    uint64_t device_bytes; /* on a GPU, besides CUDA's and cuBLAS's own */
    double seconds;        /* of training; NaN if the job does not fit this machine */
} w2v_estimate;

/* Works out what w2v_train would need. The time is scaled up from a trial of a second or two. */
w2v_status w2v_estimate_job(const w2v_corpus *corpus, const w2v_settings *settings,
                            w2v_estimate *out);

W2V_END
#endif
