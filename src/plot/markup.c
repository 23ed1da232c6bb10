#include "plot/markup.h"

#include "base/input.h"
#include "base/strings.h"

#include <string.h>

void w2v_markup_text(w2v_output *output, const char *text, size_t most_bytes) {
    char shown[1024];
    for (const char *at = w2v_escape(text, shown, W2V_MIN(most_bytes, sizeof shown)); *at; at++) {
        bool not_xml = (unsigned char)*at < ' ' || strncmp(at, "\xef\xbf\xbe", 3) == 0 ||
                       strncmp(at, "\xef\xbf\xbf", 3) == 0;
        for (int left = not_xml ? (*at & 0x80 ? 3 : 1) : 0; left > 0; at += --left > 0)
            w2v_output_print(output, "\\x%02X", (unsigned char)*at);
        if (!not_xml) w2v_output_print(output, strchr("<>&\"'", *at) ? "&#%d;" : "%c", *at);
    }
}

bool w2v_markup_has(const char *path, const char *mark) {
    w2v_input *input;
    w2v_span head;
    bool matches = w2v_input_create(path, &input).code == W2V_OK &&
                   w2v_input_peek(input, 4096, &head).code == W2V_OK &&
                   memmem(head.data, head.size, mark, strlen(mark));
    w2v_input_destroy(input);
    return matches;
}
