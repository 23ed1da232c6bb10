/* The numbers and times by which events are sorted. */
#ifndef W2V_SOURCE_TIMES_H
#define W2V_SOURCE_TIMES_H

#include "base/status.h"

typedef enum {
    W2V_NUMBER,
    W2V_TIME,
    W2V_DAY_FIRST,   /* as in 25/12/2024 */
    W2V_MONTH_FIRST, /* as in 12/25/2024 */
    W2V_EITHER_FIRST,
    W2V_MOMENT_KINDS
} w2v_moment_kind;

typedef struct {
    long double value;
    w2v_moment_kind kind;
} w2v_moment;

w2v_status w2v_moment_parse(w2v_text text, w2v_moment *out);

/* What a column has shown so far. All zeros is nothing. */
typedef struct {
    bool has[W2V_MOMENT_KINDS];
    long double first_number;
    int first_open_date[2];
    bool varies[2]; /* each of the first two parts of the dates that can be read either way */
} w2v_timeline;

/* Gives a key to sort by. That of W2V_EITHER_FIRST must still go through w2v_timeline_settle. */
w2v_status w2v_timeline_add(w2v_timeline *timeline, w2v_moment moment, double *key);

/* At the column's end, fails if its order is in doubt. */
w2v_status w2v_timeline_check(const w2v_timeline *timeline, const char *column);
double w2v_timeline_settle(const w2v_timeline *timeline, double key);

#endif
