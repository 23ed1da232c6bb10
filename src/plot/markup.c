#include "plot/markup.h"

#include "base/memory.h"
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
