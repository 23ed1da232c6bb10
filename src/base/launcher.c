#include "base/launcher.h"

#include "base/memory.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int number_in(const char *variable, int otherwise) {
    const char *value = getenv(variable);
    return value ? (int)W2V_CLAMP(strtol(value, nullptr, 10), 0, INT_MAX) : otherwise;
}

/* The first line of a process's file in /proc, or "". */
static char *read_process_file(long process, const char *name, char line[PATH_MAX]) {
    snprintf(line, PATH_MAX, "/proc/%ld/%s", process, name);
    FILE *file = fopen(line, "re");
    if (!file || !fgets(line, PATH_MAX, file)) *line = '\0';
    if (file) fclose(file);
    return line;
}

/* An `srun --pty` shell passes its step's variables on to all that it starts, and so to a batch job
 * that it submits. Neither is one of the step's ranks. Slurm's own child tells which this is. */
static bool has_stale_slurm_step() {
    char text[PATH_MAX], terminal[16] = "";
    int task = number_in("SLURM_TASK_PID", 0);
    const char *after_name = strrchr(read_process_file(task, "stat", text), ')');
    long daemon = after_name ? strtol(after_name + strlen(") S"), nullptr, 10) : 0;
    if (strstr(read_process_file(daemon, "cmdline", text), ".batch]")) return true;
    snprintf(text, sizeof text, "/proc/%d/fd/0", task);
    return getenv("SLURM_PTY_PORT") && task != getpid() &&
           readlink(text, terminal, sizeof terminal - 1) > 0 && strstr(terminal, "/dev/pts/");
}

w2v_launch w2v_find_launch() {
    bool stale = has_stale_slurm_step();
    const char *space = getenv("PMIX_NAMESPACE");
    /* Slurm sets the variables of PMI and PMIx too, and signs them. */
    bool slurms_pmi = getenv("PMI_JOBID") && !getenv("MPI_LOCALNRANKS");
    bool slurms_pmix = space && strncmp(space, "slurm.", strlen("slurm.")) == 0;
    int count =
        number_in("OMPI_COMM_WORLD_SIZE", stale && slurms_pmi ? 0 : number_in("PMI_SIZE", 0));
    if (count > 0) return (w2v_launch){count};
    if (getenv("PMIX_RANK") && !slurms_pmix) return (w2v_launch){0, number_in("PMIX_RANK", 0)};
    if (getenv("PMI_PORT")) return (w2v_launch){0, number_in("PMI_ID", 0)};
    if (getenv("PALS_RANKID")) return (w2v_launch){0, number_in("PALS_RANKID", 0)};
    return (w2v_launch){stale ? 1 : W2V_MAX(number_in("SLURM_STEP_NUM_TASKS", 1), 1)};
}
