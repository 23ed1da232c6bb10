/* Drawing a map of words. */
#include "base/strings.h"
#include "plot/markup.h"
#include "query/search.h"

#include <unicode/uchar.h>

#define MARK "data-w2v=\"map\""

/* Pixels. Labels are in a fixed-width font, so that their size is known. */
constexpr int FONT = 13;
constexpr int LETTER = 8;
constexpr int LINE = 14;
constexpr int MARGIN = 110;
constexpr int CELL = 2;
constexpr int LABEL_BYTES = 64;

typedef struct {
    int x, y, width, height;
} box;

/* Which cells are taken by dots and labels. */
typedef struct {
    int side;
    bool *taken;
} canvas;

/* Marks the box's cells if `take`; otherwise tells whether they are all free. */
static bool visit(const canvas *c, box b, bool take) {
    if (b.x < 0 || b.y < 2 * LINE || b.x + b.width >= c->side || b.y + b.height >= c->side)
        return false;
    for (int y = b.y / CELL; y <= (b.y + b.height - 1) / CELL; y++) {
        bool *cells = c->taken + (size_t)y * c->side / CELL + b.x / CELL;
        size_t count = (b.x + b.width - 1) / CELL - b.x / CELL + 1;
        if (take) memset(cells, true, count);
        if (!take && memchr(cells, true, count)) return false;
    }
    return true;
}

/* The free place nearest to the dot, on rings around it. `gap` is how far off it lies. */
static box place_label(const canvas *c, int x, int y, int width, int *gap) {
    box b = {};
    for (*gap = 5; *gap < c->side; *gap += 3 + *gap / 8) {
        for (int turn = 0, turns = 8 + *gap / 8 * 4; turn < turns; turn++) {
            double dx = cos(2 * M_PI * turn / turns), dy = sin(2 * M_PI * turn / turns),
                   reach = fmax(fabs(dx), fabs(dy));
            b = (box){(int)(x + dx * *gap + (dx / reach - 1) * width / 2),
                      (int)(y + dy * *gap + (dy / reach - 1) * LINE / 2), width, LINE};
            if (visit(c, b, false) && visit(c, b, true)) return b;
        }
    }
    return b;
}

static int label_width(const char *text) {
    int letters = 0;
    for (int32_t at = 0; text[at];) {
        UChar32 character;
        U8_NEXT_OR_FFFD((const uint8_t *)text, at, -1, character);
        int width = u_getIntPropertyValue(character, UCHAR_EAST_ASIAN_WIDTH);
        if (!(U_GET_GC_MASK(character) & (U_GC_MN_MASK | U_GC_CF_MASK)))
            letters += width == U_EA_WIDE || width == U_EA_FULLWIDTH ? 2 : 1;
    }
    return W2V_MAX(letters, 1) * LETTER + 2;
}

/* One scale for both axes, with the points in the middle. */
static void to_pixels(const w2v_map *map, int side, box *dots) {
    w2v_point low = map->points[0], high = low;
    for (const w2v_point *p = map->points; p < map->points + map->count; p++) {
        low = (w2v_point){fminf(low.x, p->x), fminf(low.y, p->y)};
        high = (w2v_point){fmaxf(high.x, p->x), fmaxf(high.y, p->y)};
    }
    float scale = (float)(side - 2 * MARGIN) / fmaxf(fmaxf(high.x - low.x, high.y - low.y), 1e-9F);
    for (size_t i = 0; i < map->count; i++)
        dots[i] =
            (box){side / 2 + (int)((map->points[i].x - (low.x + high.x) / 2) * scale) - 3,
                  side / 2 - (int)((map->points[i].y - (low.y + high.y) / 2) * scale) - 3, 6, 6};
}

static void write_word(const w2v_map *map, size_t i, const canvas *c, box dot, float lowest,
                       w2v_output *output) {
    const char *word = w2v_model_word(map->model, map->rows[i]);
    char label[LABEL_BYTES];
    int x = dot.x + 3, y = dot.y + 3, gap,
        shade = 78 - (int)(55 * (map->cosines[i] - lowest) / (1.001F - lowest));
    box b = place_label(c, x, y, label_width(w2v_escape(word, label, sizeof label)), &gap);
    w2v_output_print(output, "<g class=\"word%s\"><title>", i == 0 ? " query" : "");
    w2v_markup_text(output, word, SIZE_MAX);
    w2v_output_print(output, ": cosine %.3f</title>", map->cosines[i]);
    if (gap > 8)
        w2v_output_print(output, "<line x1=\"%d\" y1=\"%d\" x2=\"%d\" y2=\"%d\"/>", x, y,
                         W2V_CLAMP(x, b.x, b.x + b.width), W2V_CLAMP(y, b.y, b.y + b.height));
    w2v_output_print(
        output,
        "<circle cx=\"%d\" cy=\"%d\" r=\"3\" fill=\"hsl(215,70%%,%d%%)\"/><text x=\"%d\" y=\"%d\">",
        x, y, shade, b.x + 1, b.y + LINE - 3);
    w2v_markup_text(output, word, LABEL_BYTES);
    w2v_output_print(output, "</text></g>\n");
}

static w2v_status write_svg(const w2v_map *map, w2v_output *output) {
    w2v_status status = w2v_ok();
    canvas c = {2 * MARGIN + 2 * (int)fmax(280, 33 * sqrt((double)map->count))};
    c.taken = w2v_alloc(&status, (size_t)c.side * c.side / CELL / CELL, sizeof(bool));
    box *dots = w2v_alloc(&status, map->count, sizeof *dots);
    W2V_TRY(status);
    to_pixels(map, c.side, dots);
    float lowest = 1;
    for (size_t i = 0; i < map->count; i++) {
        visit(&c, dots[i], true);
        lowest = fminf(lowest, map->cosines[i]);
    }
    w2v_output_print(output,
                     "<svg xmlns=\"http://www.w3.org/2000/svg\" " MARK
                     " width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" font-family=\"monospace\" "
                     "font-size=\"%d\">\n"
                     "<style>line{stroke:#bbb}text{fill:#222}.query "
                     "text{fill:#c21;font-weight:bold}.query circle{fill:#c21}</style>\n"
                     "<rect width=\"%d\" height=\"%d\" fill=\"#fff\"/>\n<text x=\"10\" "
                     "y=\"20\">t-SNE of %zu words; darker dots have a higher cosine with ",
                     c.side, c.side, c.side, c.side, FONT, c.side, c.side, map->count);
    w2v_markup_text(output, w2v_model_word(map->model, map->rows[0]), LABEL_BYTES);
    w2v_output_print(output, "</text>\n");
    for (size_t i = 0; i < map->count; i++) write_word(map, i, &c, dots[i], lowest, output);
    w2v_output_print(output, "</svg>\n");
done:
    free(dots);
    free(c.taken);
    return status;
}

/* clang-format off */
static const char page_start[] =
    "<!doctype html>\n<meta charset=\"utf-8\">\n<title>Word map</title>\n"
    "<style>body{margin:0;font:15px sans-serif;overflow:hidden}"
    "header{height:40px;display:flex;gap:16px;align-items:center;padding:0 10px;background:#eee}"
    "svg{width:100vw;height:calc(100vh - 40px);cursor:grab;user-select:none;touch-action:none}"
    ".faded{opacity:.15}.word:hover text{font-weight:bold}</style>\n"
    "<header><input type=\"search\" placeholder=\"Find words\" aria-label=\"Find words\">"
    "<span>Scroll to zoom, drag to move, point at a word for its true cosine.</span>"
    "<b></b></header>\n";

/* Words reach the script only through the document. */
static const char page_end[] =
    "<script>\n"
    "const svg = document.querySelector('svg'), view = svg.viewBox.baseVal;\n"
    "const at = e => new DOMPoint(e.clientX, e.clientY).matrixTransform(svg.getScreenCTM().inverse());\n"
    "svg.onwheel = e => {\n"
    "  const p = at(e), f = Math.exp(Math.sign(e.deltaY) * 0.2);\n"
    "  e.preventDefault();\n"
    "  view.x = p.x + (view.x - p.x) * f; view.y = p.y + (view.y - p.y) * f;\n"
    "  view.width *= f; view.height *= f;\n"
    "};\n"
    "let held;\n"
    "svg.onpointerdown = e => held = at(e);\n"
    "svg.onpointermove = e => {\n"
    "  const p = at(e), title = e.target.closest('.word')?.firstChild;\n"
    "  if (e.buttons && held) { view.x += held.x - p.x; view.y += held.y - p.y; }\n"
    "  document.querySelector('b').textContent = title?.textContent ?? '';\n"
    "};\n"
    "document.querySelector('input').oninput = e => {\n"
    "  const wanted = e.target.value.toLowerCase();\n"
    "  for (const word of svg.querySelectorAll('.word'))\n"
    "    word.classList.toggle('faded', !word.lastChild.textContent.toLowerCase().includes(wanted));\n"
    "};\n"
    "</script>\n";
/* clang-format on */

static w2v_status write_html(const w2v_map *map, w2v_output *output) {
    w2v_output_write(output, page_start, sizeof page_start - 1);
    W2V_CHECK(write_svg(map, output));
    w2v_output_write(output, page_end, sizeof page_end - 1);
    return w2v_ok();
}

w2v_status w2v_map_save(const w2v_map *map, const char *path) {
    for (size_t i = 0; i < map->count; i++)
        map->cosines[i] = w2v_cosine(map->model, map->rows[0], map->rows[i]);
    w2v_output *output;
    W2V_CHECK(w2v_output_create(path, &output));
    return w2v_output_finish(
        output, (w2v_has_extension(path, ".svg") ? write_svg : write_html)(map, output));
}
