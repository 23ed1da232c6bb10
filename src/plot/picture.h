/* Drawing a map of words. */
#ifndef W2V_PLOT_PICTURE_H
#define W2V_PLOT_PICTURE_H

#include "base/output.h"
#include "model/model.h"

/* The first word is the one that the cosines refer to. */
typedef struct {
    const w2v_model *model;
    size_t count;
    const size_t *rows;
    const w2v_point *points;
    const float *cosines;
} w2v_map;

w2v_status w2v_map_write_svg(const w2v_map *map, w2v_output *output);

/* The same picture in a page that needs no other file, with zoom and search. */
w2v_status w2v_map_write_html(const w2v_map *map, w2v_output *output);

bool w2v_is_map_file(const char *path);

#endif
