#include "cli/progress.h"

#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

constexpr int LINE_BYTES = 200;

static void append_duration(char *line, double seconds, const char *suffix) {
    long whole = (long)(seconds + 0.5);
    size_t used = strlen(line);
    if (whole >= 3600)
        snprintf(line + used, LINE_BYTES - used, "  %ld:%02ld:%02ld%s", whole / 3600,
                 whole / 60 % 60, whole % 60, suffix);
    else
        snprintf(line + used, LINE_BYTES - used, "  %ld:%02ld%s", whole / 60, whole % 60, suffix);
}

static void describe(const w2v_progress *progress, bool with_bar, char line[LINE_BYTES]) {
    constexpr int BAR = 16;
    bool reading = progress->event == W2V_EVENT_READING, known = progress->fraction >= 0;
    double fraction = progress->fraction < 1 ? progress->fraction : 1;
    int used = reading ? sprintf(line, "reading")
                       : sprintf(line, "epoch %d/%d", progress->epoch, progress->epochs);
    if (with_bar && known)
        used += sprintf(line + used, " [%-*.*s]", BAR, (int)(fraction * BAR), "################");
    if (!known)
        used += sprintf(line + used, " %.1fM words", (double)progress->words / 1e6);
    else if (progress->event != W2V_EVENT_EPOCH)
        used += sprintf(line + used, " %3.0f%%", 100 * fraction);
    if (!reading) used += sprintf(line + used, "  loss %.4f", progress->loss);
    sprintf(line + used, "  %.2fM words/s",
            (double)progress->words / 1e6 / (progress->seconds + 1e-9));
    if (fraction > progress->first_fraction && fraction < 1)
        append_duration(line,
                        progress->seconds * (1 - fraction) / (fraction - progress->first_fraction),
                        " left");
}

void w2v_display_clear(w2v_display *display) {
    if (display->bar_shown) fputs("\r\033[K", stderr);
    display->bar_shown = false;
}

static void draw_bar(w2v_display *display, const char *line) {
    struct winsize size = {};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    fprintf(stderr, "\r%.*s\033[K", size.ws_col ? size.ws_col - 1 : 79, line);
    display->bar_shown = true;
}

static void show(w2v_display *display, const w2v_progress *progress) {
    bool lasting =
        progress->event == W2V_EVENT_NOTE ||
        (progress->event == W2V_EVENT_EPOCH && (!display->terminal || progress->epochs <= 20));
    double now = omp_get_wtime();
    if (display->quiet || (!lasting && now - display->last_shown < (display->terminal ? 0.1 : 30)))
        return;
    display->last_shown = now;
    char line[LINE_BYTES];
    if (!progress->note) describe(progress, display->terminal && !lasting, line);
    if (display->terminal && !lasting) {
        draw_bar(display, line);
    } else {
        w2v_display_clear(display);
        fprintf(stderr, "%s\n", progress->note ? progress->note : line);
    }
}

static volatile sig_atomic_t stop_requested;
static void request_stop(int number) { stop_requested = number; }

static void stop_now(int) {
    static const char message[] =
        "w2v: stopped while reading a pipe; run the same command to go on\n";
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(W2V_STOPPED);
}

void w2v_stop_on_signals(bool at_once) {
    struct sigaction action = {.sa_handler = at_once ? stop_now : request_stop,
                               .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, nullptr);
    sigaction(SIGUSR1, &action, nullptr);
    sigaction(SIGINT, &action, nullptr);
}

static bool notify(const w2v_progress *progress, void *display) {
    show(display, progress);
    return !stop_requested;
}

void w2v_display_init(w2v_display *display, bool quiet) {
    *display =
        (w2v_display){{notify, display}, quiet, isatty(STDERR_FILENO), false, omp_get_wtime()};
}
