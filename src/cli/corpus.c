#include "cli/corpus.h"

#include "cli/progress.h"

#include <string.h>
#include <sys/stat.h>

bool w2v_has_pipe(const w2v_list *paths) {
    struct stat info;
    for (size_t i = 0; i < paths->count; i++)
        if (strcmp(paths->items[i], "-") == 0 ||
            (stat(paths->items[i], &info) == 0 && S_ISFIFO(info.st_mode)))
            return true;
    return false;
}

w2v_status w2v_read_named_corpus(const w2v_arguments *arguments, const w2v_settings *settings,
                                 w2v_corpus **out) {
    w2v_display display;
    w2v_display_init(&display, arguments->quiet);
    w2v_status status = w2v_corpus_read(arguments->words.items, arguments->words.count, settings,
                                        &display.monitor, out);
    w2v_display_clear(&display);
    return status;
}
