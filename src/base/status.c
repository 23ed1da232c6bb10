#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

w2v_status w2v_status_format(const char *format, ...) {
    w2v_status status = w2v_ok();
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(status.message, sizeof status.message, format, arguments);
    va_end(arguments);
    return status;
}

w2v_status w2v_io_message(const char *action, const char *name, int error) {
    w2v_status status = w2v_status_format("cannot %s %s: %s", action, name, strerror(error));
    status.system_error = error;
    return status;
}

const char *w2v_version() { return W2V_VERSION; }

void w2v_status_share(w2v_status *shared, w2v_status status) {
    w2v_code none = W2V_OK;
    if (status.code != W2V_OK &&
        __atomic_compare_exchange_n(&shared->code, &none, status.code, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED)) {
        memcpy(shared->message, status.message, sizeof status.message);
        shared->kind = status.kind;
        shared->system_error = status.system_error;
    }
}

w2v_status w2v_notify(const w2v_monitor *monitor, const w2v_progress *progress) {
    if (monitor && monitor->notify && !monitor->notify(progress, monitor->context))
        return W2V_FAIL(W2V_STOPPED, "stopped on request");
    return w2v_ok();
}

[[gnu::format(printf, 3, 0)]] static void tell(const w2v_monitor *monitor, bool is_warning,
                                               const char *format, va_list arguments) {
    char note[1024];
    vsnprintf(note, sizeof note, format, arguments);
    w2v_notify(monitor,
               &(w2v_progress){.event = W2V_EVENT_NOTE, .note = note, .is_warning = is_warning});
}

void w2v_note(const w2v_monitor *monitor, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tell(monitor, false, format, arguments);
    va_end(arguments);
}

void w2v_warn(const w2v_monitor *monitor, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tell(monitor, true, format, arguments);
    va_end(arguments);
}
