/* Several GPUs in one process, and several ranks under mpirun on this machine. */
#include "kernels/backend.h"
#include "model/model.h"
#include "support.h"

#include <dlfcn.h>

/* Open MPI keeps memory to the end, which is no leak of ours. */
#define TRAIN "w2v train -q --min-count 1 --dim 8 --sample 0 --threads 1 "

/* A machine with one GPU has no need of it. */
static void need_nccl() {
    if (!is_shim() && !dlopen("libnccl.so.2", RTLD_LAZY | RTLD_LOCAL)) skip();
}

static void need_two_gpus() {
    int count;
    setenv("W2V_SHIM_DEVICES", "2", 1);
    if (w2v_gpu_count(&count).code != W2V_OK || count < 2) skip();
    need_nccl();
}

static void expect_topics(const char *path) {
    w2v_model *model;
    assert_ok(w2v_model_load(path, &model));
    assert_true(topic_purity(model) > 0.95);
    w2v_model_destroy(model);
}

TEST(rare_rows_are_summed_and_busy_ones_averaged) {
    assert_near(w2v_merge_weight(0, 8), 1, 0);
    assert_near(w2v_merge_weight(1e-6F, 8), 1, 1e-5);
    assert_near(w2v_merge_weight((float)M_LN2, 2), 0.75, 1e-6);
    assert_near(w2v_merge_weight(1e6F, 8), 0.125, 0);
}

/* Worker w moves every value by w + 1. The first row lies outside the span, and has an overlap
 * of 1 with itself. The second is rare, and on the third a worker gets half-way to its goal. */
static void check_merge(int workers) {
    constexpr int ROWS = 3;
    constexpr int STRIDE = 48;
    constexpr int VALUES = ROWS * STRIDE;
    const float shares[ROWS] = {0, 0, (float)M_LN2 / 2};
    const w2v_row_limit limits[ROWS] = {};
    const w2v_job job = {.dim = STRIDE, STRIDE, ROWS, ROWS, ROWS, ROWS, .limits = limits};
    const w2v_backend *cuda = &w2v_backend_cuda;
    const w2v_merge_span span = {1, 2, 1};
    float tables[VALUES];
    void *states[2] = {};
    for (int w = 0; w < workers; w++) {
        for (int i = 0; i < VALUES; i++) tables[i] = (float)(i < STRIDE ? i == 0 : i);
        assert_ok(cuda->create(
            &(w2v_backend_setup){&job, tables, nullptr, 1, 1, w, nullptr, shares, workers},
            &states[w]));
        assert_ok(cuda->upload(states[w], 0, ROWS));
    }
    assert_ok(cuda->connect(states, workers));
    for (int w = 0; w < workers; w++) {
        for (int i = 0; i < VALUES; i++) tables[i] = (float)(i + w + 1);
        assert_ok(cuda->upload(states[w], 0, ROWS));
        assert_ok(cuda->merge(states[w], W2V_MERGE_MEASURE, (w2v_merge_span){0, 1}));
        assert_ok(cuda->merge(states[w], W2V_MERGE_PART, span));
    }
    assert_ok(cuda->sum(states, workers, span));
    for (int w = 0; w < workers; w++) {
        double sum = workers * (workers + 1) / 2.0,
               moved[ROWS] = {w + 1, sum, workers == 2 ? 0.75 * sum : sum};
        assert_ok(cuda->merge(states[w], W2V_MERGE_JOIN, span));
        assert_ok(cuda->download(states[w], 0, ROWS));
        for (int i = 0; i < VALUES; i++) assert_near(tables[i] - (float)i, moved[i / STRIDE], 1e-4);
    }
    cuda->disconnect(states, workers, false);
    for (int w = 0; w < workers; w++) cuda->destroy(states[w]);
}

TEST(cuda_merges_through_nccl_with_one_worker) {
    need_gpu();
    need_nccl();
    check_merge(1);
}

TEST(two_gpus_merge_and_train_one_model) {
    need_two_gpus();
    check_merge(2);
    write_topics("c", 200, false);
    assert_runs(TRAIN "c --device cuda:1,0 --epochs 3 --window 2 --merges 24 -o m.bin --json");
    assert_contains(read_text("out"), "\"device\": \"cuda:1,0 (");
    assert_contains(read_text("out"), "\"tokens_trained\": [\n    2000,\n    2000,\n    2000\n");
    expect_topics("m.bin");
    assert_string_equal(read_text("err"), ""); /* the shim tells of an aborted link */
    assert_exits(2, "GPU 1 twice", TRAIN "c --device cuda:1,1 -o m.bin");
    assert_exits(3, "there is no cuda:99", TRAIN "c --device cuda:0,99 -o m.bin");
}

TEST(a_broken_link_frees_every_gpu) {
    need_two_gpus();
    if (!is_shim()) skip(); /* only its links break on demand */
    write_topics("c", 200, false);
    assert_exits(3, "link 0 aborted\nlink 1 aborted\nw2v: NCCL failed",
                 "W2V_SHIM_LINK_FAULT=1 " TRAIN "c --device cuda:0,1 --window 1 -o m.bin");
    assert_exits(3, "unset NCCL_COMM_BLOCKING",
                 "NCCL_COMM_BLOCKING=0 " TRAIN "c --device cuda:0,1 --window 1 -o m.bin");
}

TEST(ranks_take_their_own_gpus) {
    need_mpi();
    need_two_gpus();
    write_topics("c", 200, false);
    assert_runs(MPIRUN "-n 2 " TRAIN "c --device cuda --epochs 3 --window 2 --merges 24 -o m.bin");
    expect_topics("m.bin");
}

/* Shards, a compressed file, and a line that is longer than any stripe. */
TEST(ranks_count_and_train_every_token_once) {
    need_mpi();
    write_topics("t", 3000, true);
    assert_runs("mkdir d && head -n 200 t | split -l 5 - d/ && gzip <t >d/t.gz && seq 30000 | sed "
                "'s/.*\\(..\\)$/n\\1/' | tr '\\n' ' ' >d/long");
    const char *job = TRAIN "d --device cpu --min-count 3 --epochs 2 --json";
    assert_runs("%s -o one.bin --save-vocab one.txt | grep -A 3 '\"tokens' >one", job);
    assert_runs(MPIRUN "-n 3 %s -o three.bin --save-vocab three.txt >report", job);
    assert_runs("cmp one.txt three.txt && grep -A 3 '\"tokens' report | cmp - one && grep -q "
                "'\"workers\": 3' report");
}

TEST(ranks_learn_together_whatever_their_shares) {
    need_mpi();
    write_topics("c", 600, false);
    assert_runs(MPIRUN "-n 2 " TRAIN "c --device cpu --loss ns+hs -o m.bin");
    expect_topics("m.bin");
    assert_runs(MPIRUN "-n 3 " TRAIN "%s --device cpu --epochs 50 -o toy.bin",
                WRITE("toy", "cat sat mat\ndog sat rug\n"));
}

TEST(a_job_outlives_signals_and_a_dead_rank) {
    need_mpi();
    write_topics("c", 600, false);
    WRITE("rank", "echo $$ >pid.$OMPI_COMM_WORLD_RANK; exec " TRAIN
                  "c --device cpu --epochs 300 --checkpoint k -o m.bin \"$@\"\n");
    const char *interrupt = MPIRUN "-n 2 sh rank --checkpoint-every 0.001 & until [ k -nt mark ]; "
                                   "do sleep 0.01; done; kill -s";
    assert_exits(75, "on request; run the same command",
                 "touch mark; %s USR1 $(cat pid.1); wait $!", interrupt);
    assert_int_equal(shell("touch mark; %s KILL $(cat pid.1); wait $!", interrupt), 128 + 9);
    assert_exits(1, "the corpus has changed", "cp c whole; echo a1 a2 >>c; sh rank");
    assert_runs("cp whole c && " MPIRUN "-n 3 sh rank --quiet=no");
    assert_contains(read_text("err"), "resuming from k");
    expect_topics("m.bin");
}

TEST(what_is_not_one_job_is_never_merged) {
    write_topics("c", 50, false);
    assert_exits(2, "built without MPI",
                 "mkdir bare && cp \"$(command -v w2v)\" bare && SLURM_STEP_NUM_TASKS=4 bare/" TRAIN
                 "c -o m.bin");
    assert_runs("SLURM_NTASKS=4 SLURM_PROCID=0 bare/" TRAIN "c -o m.bin && PMI_SIZE=4 bare/" TRAIN
                "c -o m.bin --independent");
    need_mpi();
    assert_exits(2, "rank 1: its setting of 'seed' differs",
                 MPIRUN "-n 1 " TRAIN "c -o m.bin : -n 1 " TRAIN "c -o m.bin --seed 2");
    assert_exits(1, "c is an input", MPIRUN "-n 2 " TRAIN "c --format text -o c");
    assert_null(strstr(strstr(read_text("err"), "w2v:") + 1, "w2v:"));
}

TEST(other_launchers_start_ranks_too) {
    write_topics("c", 50, false);
    assert_exits(2, "built without MPI",
                 "mkdir alone && cp \"$(command -v w2v)\" alone && PALS_RANKID=0 alone/" TRAIN
                 "c -o m.bin");
    assert_exits(2, "built without MPI", "PMI_PORT=node:1 alone/" TRAIN "c -o m.bin");
    assert_runs("PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.7.0 SLURM_STEP_NUM_TASKS=1 alone/" TRAIN
                "c -o m.bin");
    need_mpi();
    assert_runs(MPIRUN "-n 2 env -u OMPI_COMM_WORLD_SIZE " TRAIN
                       "c -o m.bin --json | grep '\"workers\": 2'");
}

TEST(ranks_divide_their_cpus) {
    need_mpi();
    if (shell("taskset -c 0,1 true && test $(nproc) -gt 1") != 0) skip();
    write_topics("c", 50, false);
    assert_runs("env -u OMP_NUM_THREADS " MPIRUN
                "-n 2 --bind-to none taskset -c 0,1 w2v train c -o m.bin");
    assert_contains(read_text("err"), "with 1 thread in each of 2 ranks");
}

TEST(the_slurm_script_for_nodes_requeues) {
    write_topics("c", 300, false);
    WRITE("scontrol", "#!/bin/sh\necho \"$@\" >asked\n");
    WRITE("squeue", "#!/bin/sh\necho RUNNING\n");
    WRITE("srun", "#!/bin/sh\nwhile [ \"$1\" != w2v ]; do shift; done; exec \"$@\"\n");
    assert_exits(75, "run the same command",
                 "chmod +x scontrol squeue srun; PATH=$PWD:$PATH SLURM_JOB_ID=7 bash "
                 "\"$W2V_SOURCE/configs/nodes.slurm\" c n.bin --device cpu --epochs 1000000 "
                 "--time-limit 0.5");
    assert_string_equal(read_text("asked"), "requeue 7\n");
}

RUN_TESTS(T(rare_rows_are_summed_and_busy_ones_averaged),
          T(cuda_merges_through_nccl_with_one_worker), T(ranks_count_and_train_every_token_once),
          T(ranks_learn_together_whatever_their_shares), T(a_job_outlives_signals_and_a_dead_rank),
          T(what_is_not_one_job_is_never_merged), T(other_launchers_start_ranks_too),
          T(ranks_divide_their_cpus), T(the_slurm_script_for_nodes_requeues),
          T(two_gpus_merge_and_train_one_model), T(a_broken_link_frees_every_gpu),
          T(ranks_take_their_own_gpus))
