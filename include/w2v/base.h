/* Results and progress, which every other part uses. */
#ifndef W2V_BASE_H
#define W2V_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define W2V_BEGIN                                                                                  \
    extern "C" {                                                                                   \
    _Pragma("GCC visibility push(default)")
#define W2V_END                                                                                    \
    _Pragma("GCC visibility pop")                                                                  \
    }
#else
#define W2V_BEGIN _Pragma("GCC visibility push(default)")
#define W2V_END _Pragma("GCC visibility pop")
#endif

W2V_BEGIN

#define W2V_VERSION "0.3.0"

/* That of the library which is running. */
const char *w2v_version(void);

/* Stands for "auto" or "none" in a number. */
enum { W2V_AUTO = -1 };

typedef struct {
    const char *text;
    size_t size;
} w2v_text;

typedef struct w2v_model w2v_model;
typedef struct w2v_ranks w2v_ranks;

/* ---- Results ---- */

/* The values are the command's exit codes. */
typedef enum {
    W2V_OK = 0,
    W2V_ERROR_DATA = 1,     /* bad input, a failed read or write, or no memory */
    W2V_ERROR_USAGE = 2,    /* a bad setting or argument */
    W2V_ERROR_DEVICE = 3,   /* the device is missing, failed, or lacks the memory */
    W2V_ERROR_DIVERGED = 4, /* training diverged */
    W2V_STOPPED = 75        /* the monitor asked to stop */
} w2v_code;

/* What lies behind a W2V_ERROR_DATA. */
typedef enum {
    W2V_FAILURE_OTHER,
    W2V_FAILURE_IO, /* the system refused a read or a write */
    W2V_FAILURE_MEMORY,
    W2V_FAILURE_NOT_FOUND, /* a word is not in the vocabulary */
    W2V_FAILURE_CUT_SHORT, /* a file has fewer rows than its header says */
    W2V_FAILURE_NO_WORDS   /* a corpus leaves the vocabulary empty */
} w2v_failure;

typedef struct {
    w2v_code code;
    char message[500]; /* names the cause; empty on success */
    w2v_failure kind;
    int system_error; /* the errno of W2V_FAILURE_IO */
} w2v_status;

/* ---- Progress ---- */

typedef enum { W2V_EVENT_NOTE, W2V_EVENT_READING, W2V_EVENT_TRAINING, W2V_EVENT_EPOCH } w2v_event;

typedef struct {
    w2v_event event;
    const char *note;      /* W2V_EVENT_NOTE: a sentence for the user */
    double fraction;       /* of the phase, from 0 to 1; negative when unknown */
    double first_fraction; /* where this run took the phase up */
    uint64_t words;        /* read or trained so far in the phase */
    double seconds;        /* spent on them */
    int epoch, epochs;     /* counted from 1 */
    double loss;           /* the epoch's mean so far */
    double loss_sum;       /* of all terms of the run so far */
    bool is_warning;       /* the note says that an input may have been misread */
} w2v_progress;

/* `notify` runs often, on one thread at a time; returning false stops the work.
 * Wherever a monitor is taken, NULL will do. */
typedef struct {
    bool (*notify)(const w2v_progress *progress, void *context);
    void *context;
} w2v_monitor;

W2V_END
#endif
