/* The program as a batch job: signals, time limits, and a machine that lets it down. */
#include "model/model.h"
#include "support.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRAIN "w2v train -q --min-count 1 --dim 8 "
#define JOB TRAIN "c --deterministic --epochs 150 "

/* Sends the signal a while after the job has started, and returns how it ended. */
static int interrupt_job(int signal_number, useconds_t delay) {
    pid_t job = fork();
    if (job == 0) {
        execl("/bin/sh", "sh", "-c",
              "exec " JOB "--checkpoint k --checkpoint-every 0.001 -o broken.safetensors 2>log",
              nullptr);
        _exit(127);
    }
    int result = 0;
    while (access("k", F_OK) != 0 || access("k.w2v-lock", F_OK) != 0) {
        if (waitpid(job, &result, WNOHANG) == job) return result;
        usleep(500);
    }
    usleep(delay);
    kill(job, signal_number);
    waitpid(job, &result, 0);
    return result;
}

/* With a checkpoint after every batch, most signals arrive during a write. */
TEST(signals_and_kills_lose_nothing) {
    const int signals[] = {SIGTERM, SIGKILL, SIGUSR1, SIGKILL, SIGINT};
    unsigned short random[3] = {1, 2, 3};
    write_topics("c", 300, false);
    assert_runs(JOB "-o whole.safetensors");
    int stops = 0;
    for (int i = 0; i < 20; i++) {
        unlink("k.w2v-lock"); /* a killed job leaves it, and its return shows that the next has
                                 started */
        int result = interrupt_job(signals[i % 5], (useconds_t)nrand48(random) % 8000);
        if (result == 0) break;
        require(signals[i % 5] == SIGKILL ? WIFSIGNALED(result) : WEXITSTATUS(result) == 75, "%s",
                read_text("log"));
        stops++;
    }
    assert_true(stops > 0);
    assert_runs(JOB
                "--checkpoint k -o broken.safetensors && cmp whole.safetensors broken.safetensors");
    assert_runs("rm broken.safetensors && " JOB
                "--checkpoint k -o broken.safetensors && cmp whole.safetensors broken.safetensors");
    assert_runs("ls -d k*");
    assert_string_equal(read_text("out"), "k\n");
}

TEST(a_time_limit_stops_with_a_checkpoint) {
    write_topics("c", 300, false);
    assert_exits(75, "run the same command", TRAIN "c --epochs 1000000 --time-limit 0.5s -o t.bin");
    assert_int_not_equal(access("t.bin", F_OK), 0);
    assert_runs("ls -d t.bin.checkpoint.safetensors*");
    assert_exits(75, "run the same command",
                 "SLURM_JOB_END_TIME=$(($(date +%%s) + 2)) " TRAIN
                 "c --epochs 1000000 --checkpoint s -o t.bin");
}

TEST(a_silent_pipe_does_not_hold_up_a_signal) {
    assert_exits(75, "reading a pipe",
                 "mkfifo fifo && exec 3<>fifo; " TRAIN
                 "fifo --checkpoint p -o p.bin & until [ -e p.w2v-lock ]; do sleep 0.01; done; "
                 "kill $!; wait $!");
}

TEST(times_and_sizes_read_as_people_write_them) {
    const char *const times[] = {"5400", "5400s",   "90m",   "90min",
                                 "1.5H", "1:30:00", "90:00", "0-01:30:00"};
    for (size_t i = 0; i < W2V_COUNT(times); i++)
        assert_near(settings_from("time-limit=%s", times[i]).time_limit, 5400, 0);
    assert_near(settings_from("memory=1.5GB").memory, 1.5e9, 0);
    assert_exits(2, "a time such as", TRAIN "c -o m.bin --time-limit 5ms");
    assert_exits(2, "a size such as", TRAIN "c -o m.bin --memory 400");
}

TEST(vectors_do_not_replace_a_checkpoint) {
    write_repeated("c", "oak elm ash\n", 20);
    assert_runs(TRAIN "c --checkpoint g.safetensors -o g.bin && cp g.safetensors before");
    assert_exits(1, "is a checkpoint", "w2v convert g.bin -o g.safetensors");
    assert_exits(1, "is a checkpoint", TRAIN "c -o g.safetensors");
    assert_runs("cmp before g.safetensors && " TRAIN "c --init g.safetensors -o g.safetensors");
}

TEST(failures_name_their_cause_and_keep_earlier_files) {
    write_topics("c", 30000, false);
    assert_exits(1, "File too large", "ulimit -f 8; " TRAIN "c --checkpoint f -o f.bin");
    assert_exits(1, "a scratch file in absent (see TMPDIR): No such file",
                 "TMPDIR=absent " TRAIN "c --memory 1M -o f.bin");
    assert_exits(1, "cannot write absent/k", TRAIN "c --checkpoint absent/k -o f.bin");
    assert_exits(1, "is not a checkpoint", TRAIN "c --checkpoint %s -o f.bin",
                 WRITE("notes", "my notes\n"));
    assert_runs("mkdir scratch && TMPDIR=scratch " TRAIN
                "c --memory 1M --epochs 1 --window 1 -o f.bin && rmdir scratch && cp f.bin before");
    assert_exits(1, "to go on from it, use --init", TRAIN "c --checkpoint f.bin -o other.bin");
    assert_runs(
        "seq 3000 | xargs >wide && { " TRAIN
        "wide --dim 50 --epochs 1 -o - 2>log; echo $? >code; } | head -c 1; cmp f.bin before");
    assert_string_equal(read_text("code"), "141\n"); /* SIGPIPE, as for any other program */
    assert_null(strstr(read_text("log"), "Broken pipe"));
}

TEST(a_failed_allocation_is_exit_1) {
#ifdef __SANITIZE_ADDRESS__
    skip(); /* ASan needs terabytes of address space */
#endif
    assert_exits(1, "out of memory",
                 "seq 200000 | xargs >wide; ulimit -v 1000000; " TRAIN
                 "wide --dim 1024 --threads 2 --device cpu -o big.bin");
}

TEST(a_dry_run_writes_nothing) {
    write_topics("c", 300, false);
    assert_runs("mkdir dry && " TRAIN "c --dry-run --checkpoint dry/k -o dry/m.bin && rmdir dry");
    assert_contains(read_text("out"), "vocabulary\t40\ntokens\t3000\n");
    assert_contains(read_text("out"), "\nestimated time\t");
}

TEST(the_slurm_script_requeues_until_the_job_is_done) {
    write_topics("c", 300, false);
    WRITE("scontrol", "#!/bin/sh\necho \"$@\" >asked\n");
    WRITE("squeue", "#!/bin/sh\necho ${STATE:-RUNNING}\n");
    const char *script = "chmod +x scontrol squeue; PATH=$PWD:$PATH SLURM_JOB_ID=7 bash "
                         "\"$W2V_SOURCE/configs/train.slurm\" c";
    assert_exits(
        75, "run the same command",
        "%s long.bin -q --epochs 1000000 & until [ -e long.checkpoint.safetensors.w2v-lock ]; "
        "do sleep 0.01; done; "
        "kill -USR1 $!; wait $!",
        script);
    assert_string_equal(read_text("asked"), "requeue 7\n");
    assert_exits(
        75, "run the same command",
        "rm asked; export STATE=COMPLETING; %s long.bin -q --epochs 1000000 --time-limit 0.2",
        script);
    assert_runs("%s short.bin && test -e short.bin && ! test -e asked", script);
}

/* tests/fixtures holds files that this format version wrote, which every later one must read. */
TEST(stored_models_and_checkpoints_still_open) {
    w2v_model *model;
    assert_runs("cp \"$W2V_SOURCE\"/tests/fixtures/* .");
    assert_ok(w2v_model_load("model-1.safetensors", &model));
    assert_string_equal(w2v_model_word(model, 5), "rug");
    assert_int_equal(model->vocab.counts[0], 2);
    assert_int_equal(model->tables[W2V_OUTPUT].rows + model->tables[W2V_NODES].rows, 6 + 5);
    assert_int_equal(model->settings.loss, W2V_LOSS_NS_HS);
    w2v_model_destroy(model);
    assert_runs("w2v similarity model-1.safetensors cat dog");
    assert_string_equal(read_text("out"), "0.872961\n");
    assert_prints("-0.864525\n", "w2v similarity subwords-1.safetensors cats chased");
    assert_runs("w2v similarity checkpoint-1.safetensors cat dog");
    assert_string_equal(read_text("out"), "-0.867376\n");
    assert_runs("w2v train toy.txt --config toy.ini --checkpoint checkpoint-1.safetensors -o "
                "resumed.safetensors");
    assert_contains(read_text("err"), "resuming from");
    assert_runs("w2v similarity resumed.safetensors cat dog");
    /* Versions may share noise among centres in other ways. */
    assert_near(strtod(read_text("out"), nullptr), 0.872961, 0.05);
}

TEST(version_1_keeps_its_way_of_splitting) {
    assert_runs("cp \"$W2V_SOURCE\"/tests/fixtures/* .");
    assert_prints("0.194487\n", "w2v similarity words-1.safetensors Straße KM");
    assert_exits(0, "resuming from",
                 "w2v train words.txt --config toy.ini --tokenize words --epochs 3000 --checkpoint "
                 "words-1.safetensors -o m.safetensors");
    assert_prints("strasse\n", "w2v train words.txt --init m.safetensors --tokenize words --epochs "
                               "1 -o - | grep -o '^stra[^ ]*'");
}

TEST(files_of_version_2_still_open) {
    assert_runs("cp \"$W2V_SOURCE\"/tests/fixtures/* .");
    assert_prints("0.457594\n", "w2v similarity model-2.safetensors cat dog");
    assert_prints("-0.879999\n", "w2v similarity checkpoint-2.safetensors cat dog");
    assert_exits(0, "resuming from",
                 "w2v train toy.txt --config toy.ini --epochs 3000 --checkpoint "
                 "checkpoint-2.safetensors -o /dev/null");
}

RUN_TESTS(T(version_1_keeps_its_way_of_splitting), T(files_of_version_2_still_open),
          T(a_silent_pipe_does_not_hold_up_a_signal), T(signals_and_kills_lose_nothing),
          T(a_time_limit_stops_with_a_checkpoint), T(times_and_sizes_read_as_people_write_them),
          T(vectors_do_not_replace_a_checkpoint),
          T(failures_name_their_cause_and_keep_earlier_files), T(a_failed_allocation_is_exit_1),
          T(a_dry_run_writes_nothing), T(the_slurm_script_requeues_until_the_job_is_done),
          T(stored_models_and_checkpoints_still_open))
