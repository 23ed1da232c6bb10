/* Making and passing on w2v_status values. */
#ifndef W2V_BASE_STATUS_H
#define W2V_BASE_STATUS_H

#include "w2v.h"

#ifdef __cplusplus
extern "C" {
#endif

[[gnu::format(printf, 1, 2)]] w2v_status w2v_status_format(const char *format, ...);

static inline w2v_status w2v_ok() {
    w2v_status status;
    status.code = W2V_OK;
    status.message[0] = '\0';
    status.kind = W2V_FAILURE_OTHER;
    status.system_error = 0;
    return status;
}

static inline w2v_status w2v_status_with_code(w2v_code code, w2v_failure kind, w2v_status status) {
    status.code = code;
    status.kind = kind;
    return status;
}

#define W2V_FAIL(code, ...)                                                                        \
    w2v_status_with_code(code, W2V_FAILURE_OTHER, w2v_status_format(__VA_ARGS__))
#define W2V_BAD_DATA(...) W2V_FAIL(W2V_ERROR_DATA, __VA_ARGS__)
#define W2V_BAD_USAGE(...) W2V_FAIL(W2V_ERROR_USAGE, __VA_ARGS__)
#define W2V_FAIL_AS(kind, ...)                                                                     \
    w2v_status_with_code(W2V_ERROR_DATA, kind, w2v_status_format(__VA_ARGS__))
#define W2V_NO_MEMORY(...) W2V_FAIL_AS(W2V_FAILURE_MEMORY, __VA_ARGS__)

/* "cannot `action` `name`", and what the errno says. */
w2v_status w2v_io_message(const char *action, const char *name, int error);
#define W2V_CANNOT(...)                                                                            \
    w2v_status_with_code(W2V_ERROR_DATA, W2V_FAILURE_IO, w2v_io_message(__VA_ARGS__))

/* Returns a failure to the caller. */
#define W2V_CHECK(call)                                                                            \
    do {                                                                                           \
        w2v_status checked_ = (call);                                                              \
        if (checked_.code != W2V_OK) return checked_;                                              \
    } while (0)

/* Keeps a failure in `status` and jumps to the clean-up label `done`. */
#define W2V_TRY(call)                                                                              \
    do {                                                                                           \
        status = (call);                                                                           \
        if (status.code != W2V_OK) goto done;                                                      \
    } while (0)

/* Records a thread's failure in a status that an OpenMP region shares. The first one wins. */
void w2v_status_share(w2v_status *shared, w2v_status status);

/* Whether a thread has failed; safe to ask while others record. */
static inline bool w2v_status_failed(const w2v_status *shared) {
    return __atomic_load_n(&shared->code, __ATOMIC_RELAXED) != W2V_OK;
}

/* Passes progress on, and turns a request to stop into W2V_STOPPED. */
w2v_status w2v_notify(const w2v_monitor *monitor, const w2v_progress *progress);
[[gnu::format(printf, 2, 3)]] void w2v_warn(const w2v_monitor *monitor, const char *format, ...);
[[gnu::format(printf, 2, 3)]] void w2v_note(const w2v_monitor *monitor, const char *format, ...);

#ifdef __cplusplus
}
#endif
#endif
