/* The machine: its CPUs and GPUs, their speed, and the other processes of an MPI job. */
#ifndef W2V_MACHINE_H
#define W2V_MACHINE_H

#include "corpus.h"

W2V_BEGIN

/* ---- Devices ---- */

/* `requested`, or for W2V_AUTO what OMP_NUM_THREADS says, or else the least of the affinity, the
 * cgroup's quota and SLURM_CPUS_PER_TASK. */
int w2v_threads(int requested);

/* Changes what W2V_AUTO gives, in the whole process. */
void w2v_threads_set_default(int threads);

/* The instruction set that "auto" chooses. */
const char *w2v_cpu_isa(void);

typedef struct {
    char name[128];
    int major, minor; /* compute capability */
    int multiprocessors;
    uint64_t memory_bytes;
} w2v_gpu;

/* Fails, with the reason, where there is no GPU. */
w2v_status w2v_gpu_count(int *count);
w2v_status w2v_gpu_describe(int device, w2v_gpu *gpu);

/* Compares a GPU's steps with the CPU's. Training does so by itself. */
w2v_status w2v_gpu_check(int device);

/* ---- Ranks ---- */

/* Joins the processes that mpirun or srun has started with this one, or leaves `out` NULL if there
 * are none. `plugin` is the path of libw2v-mpi.so. Leave them after a failure too. */
w2v_status w2v_ranks_join(const char *plugin, w2v_ranks **out);

/* NULL is rank 0 of 1, here and below. */
int w2v_rank(const w2v_ranks *ranks);
int w2v_rank_count(const w2v_ranks *ranks);

/* Whether this rank has the same text as the first. Every rank must call it. */
w2v_status w2v_ranks_compare_text(w2v_ranks *ranks, const char *text, bool *same);

/* Ends this rank's part, and returns the job's status. `report` hears of a failure on one rank. */
w2v_status w2v_ranks_leave(w2v_ranks *ranks, w2v_status status,
                           void (*report)(const w2v_status *status));

/* ---- Benchmarks ---- */

enum { W2V_MAX_REPEATS = 99 };

/* Words are counted before subsampling. */
typedef struct {
    double median, lowest, highest; /* words a second, with building and copying */
    double build_rate;              /* words a second of the builder alone, on all threads */
    double step_rate;               /* and of the backend alone, on batches that it already holds */
    double ceiling; /* and of the hardware's multiply-adds, or on a GPU its traffic */
    double loss; /* at the end of a first stretch of batches that is the same for every backend */
    double multiply_adds, rows; /* the least that a word asks of any device */
    int threads, in_flight;
    char device[160];
    const char *variant; /* an instruction set or a GPU's kernel */
    bool is_gpu, examples;
    double speed_up; /* over the first trial, which is of the CPU's best instruction set */
} w2v_trial;

typedef struct {
    int repeats;
    double seconds;   /* the least that each lasts */
    bool both_shapes; /* or only that of the settings */
    w2v_status (*report)(const w2v_trial *trial, void *context);
    void *context;
} w2v_benchmark;

/* Times every way in which this machine can train. A device or an instruction set that `settings`
 * name is the only one of its kind to run, but the CPU always does, as the measure. */
w2v_status w2v_benchmark_run(const w2v_benchmark *benchmark, const w2v_corpus *corpus,
                             const w2v_settings *settings);

typedef struct {
    char group[80], label[200]; /* consecutive bars of one group share a heading */
    bool is_gpu;
    double median, lowest, highest; /* words a second */
} w2v_bar;

/* Draws a bar chart as SVG. */
w2v_status w2v_chart_save(const w2v_bar *bars, size_t count, const char *path);

W2V_END
#endif
