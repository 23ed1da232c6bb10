#include "source/times.h"

#include "base/memory.h"
#include "base/strings.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <time.h>

constexpr int DAY = 86400;
constexpr int MONTHS = 12;

typedef struct {
    int year, month, day;
} date;

/* Years start in March here, so that a leap day comes last. */
static double seconds_at(date d) {
    constexpr int DAYS_UP_TO_1970 = 719469;
    int year = d.year - (d.month < 3), month = (d.month + 9) % MONTHS;
    int days = 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + d.day;
    return (double)(days - DAYS_UP_TO_1970) * DAY;
}

/* Until its column tells the order of its parts, a date keeps them as the digits of one number.
 * Each has four days to itself, which leaves room for any time zone. */
static double pack(date d, double seconds) {
    return ((d.year * 16.0 + d.month) * 16 + d.day) * 4 * DAY + DAY + seconds;
}

static date unpack(double key, double *seconds) {
    int digits = (int)(key / (4 * DAY));
    *seconds = key - digits * 4.0 * DAY - DAY;
    return (date){digits / 256, digits / 16 % 16, digits % 16};
}

/* ---- Parsing. Each step moves `at` past what it has taken. ---- */

static bool take_digits(const char **at, int *value) {
    const char *start = *at;
    for (*value = 0; isdigit((unsigned char)**at) && *at - start < 4; ++*at)
        *value = *value * 10 + **at - '0';
    return *at > start;
}

static bool take_word(const char **at, const char *word) {
    bool is_there = strncasecmp(*at, word, strlen(word)) == 0;
    if (is_there) *at += strlen(word);
    return is_there;
}

static int full_year(int year) { return year >= 100 ? year : year + (year < 69 ? 2000 : 1900); }

static bool take_numeric_date(const char **at, date *d, w2v_moment_kind *kind) {
    const char *next = *at;
    int a, b, c;
    if (!take_digits(&next, &a) || !*next || !strchr("-/.", *next)) return false;
    bool is_year_first = next - *at == 4;
    char mark = *next++;
    if (!take_digits(&next, &b) || *next++ != mark || !take_digits(&next, &c)) return false;
    if (mark == '-' && !is_year_first && c < 100)
        return false; /* 24-12-31 may start with its year */
    *at = next;
    if (!is_year_first && mark != '.')
        *kind = a > MONTHS ? W2V_DAY_FIRST : b > MONTHS ? W2V_MONTH_FIRST : W2V_EITHER_FIRST;
    *d = is_year_first                           ? (date){a, b, c}
         : mark == '.' || *kind == W2V_DAY_FIRST ? (date){full_year(c), b, a}
                                                 : (date){full_year(c), a, b};
    return true;
}

static bool take_spelt_date(const char **at, date *d, double *seconds) {
    static const char *const formats[] = {"%a %b %d %T %z %Y", "%a %b %d %T %Y", "%a, %d %b %Y",
                                          "%a, %b %d, %Y",     "%d %b %Y",       "%d-%b-%Y",
                                          "%d/%b/%Y",          "%b %d, %Y",      "%b %d %Y"};
    for (size_t i = 0; i < W2V_COUNT(formats); i++) {
        struct tm parts = {};
        const char *end = strptime_l(*at, formats[i], &parts, w2v_c_locale());
        if (!end || (*end == ':' && parts.tm_year < 100 - 1900))
            continue; /* that "year" is an hour */
        *at = end;
        *d = (date){full_year(parts.tm_year + 1900), parts.tm_mon + 1, parts.tm_mday};
        *seconds =
            parts.tm_hour * 3600.0 + parts.tm_min * 60 + parts.tm_sec - (double)parts.tm_gmtoff;
        return true;
    }
    return false;
}

static bool take_zone(const char **at, double *seconds) {
    int sign, hours, minutes = 0;
    if (!take_word(at, "Z") && !take_word(at, "UTC")) take_word(at, "GMT");
    if (**at != '+' && **at != '-') return true;
    const char *start = *at + 1;
    sign = *(*at)++ == '+' ? 1 : -1;
    if (!take_digits(at, &hours)) return false;
    if (*at - start > 2) minutes = hours % 100, hours /= 100;
    if (take_word(at, ":") && !take_digits(at, &minutes)) return false;
    *seconds -= sign * (hours * 3600 + minutes * 60);
    return hours < 24 && minutes < 60;
}

static bool take_clock(const char **at, double *seconds) {
    int hour, minute, second = 0;
    if (!take_digits(at, &hour) || !take_word(at, ":") || !take_digits(at, &minute)) return false;
    if (take_word(at, ":") && !take_digits(at, &second)) return false;
    if (take_word(at, ".") || take_word(at, ","))
        for (double unit = 1; isdigit((unsigned char)**at); ++*at)
            *seconds += (**at - '0') * (unit /= 10);
    *at += strspn(*at, " ");
    if (take_word(at, "AM"))
        hour %= 12;
    else if (take_word(at, "PM"))
        hour = hour % 12 + 12;
    *seconds += hour * 3600 + minute * 60 + second;
    *at += strspn(*at, " ");
    return hour <= 24 && minute < 60 && second <= 60 && take_zone(at, seconds);
}

static bool parse_time(w2v_text text, w2v_moment *out) {
    const char *at = text.text, *end = at + text.size;
    date d = {1970, 1, 1};
    double seconds = 0;
    out->kind = W2V_TIME;
    if (take_numeric_date(&at, &d, &out->kind) || take_spelt_date(&at, &d, &seconds))
        at += strspn(at, " T,:");
    if (at < end && !take_clock(&at, &seconds)) return false;
    out->value = out->kind == W2V_EITHER_FIRST ? pack(d, seconds) : seconds_at(d) + seconds;
    return at == end && d.month >= 1 && d.month <= MONTHS && d.day >= 1 && d.day <= 31;
}

w2v_status w2v_moment_parse(w2v_text text, w2v_moment *out) {
    char copy[64], shown[4 * sizeof copy];
    size_t size = W2V_MIN(text.size, sizeof copy - 1);
    *(char *)mempcpy(copy, text.text, size) = '\0';
    *out = (w2v_moment){0, W2V_NUMBER};
    if (size == 0) return W2V_BAD_DATA("the event has no value for --order");
    if (size == text.size && size < 20 && strspn(copy, "0123456789") == size) {
        out->value = (long double)strtoull(copy, nullptr, 10);
        return w2v_ok();
    }
    double real;
    bool is_number =
        size == text.size && !memchr(copy, ':', size) && w2v_parse_decimal(text, &real);
    if (is_number) out->value = real;
    if (is_number || (size == text.size && parse_time((w2v_text){copy, size}, out)))
        return w2v_ok();
    return W2V_BAD_DATA("--order takes a number or a time such as 2024-12-31 23:59:59, not '%s'",
                        w2v_escape(copy, shown, sizeof shown));
}

/* ---- A column ---- */

w2v_status w2v_timeline_add(w2v_timeline *timeline, w2v_moment moment, double *key) {
    bool *has = timeline->has, is_first = !has[moment.kind];
    has[moment.kind] = true;
    /* Less the first, large numbers that lie close together stay apart as doubles. */
    if (is_first && moment.kind == W2V_NUMBER) timeline->first_number = moment.value;
    *key =
        (double)(moment.kind == W2V_NUMBER ? moment.value - timeline->first_number : moment.value);
    if (moment.kind == W2V_EITHER_FIRST) {
        double seconds;
        date d = unpack(*key, &seconds);
        const int parts[2] = {d.month, d.day};
        if (is_first) memcpy(timeline->first_open_date, parts, sizeof parts);
        for (int i = 0; i < 2; i++) timeline->varies[i] |= parts[i] != timeline->first_open_date[i];
    }
    if (is_first && has[W2V_DAY_FIRST] && has[W2V_MONTH_FIRST])
        return W2V_BAD_DATA(
            "some dates have the day first, and others the month; write them as 2024-12-31");
    if (is_first && has[W2V_NUMBER] &&
        (has[W2V_TIME] || has[W2V_DAY_FIRST] || has[W2V_MONTH_FIRST] || has[W2V_EITHER_FIRST]))
        return W2V_BAD_DATA("the column for --order has both numbers and times");
    return w2v_ok();
}

w2v_status w2v_timeline_check(const w2v_timeline *timeline, const char *column) {
    const bool *has = timeline->has;
    bool matters = (timeline->varies[0] && timeline->varies[1]) || has[W2V_TIME];
    if (!has[W2V_EITHER_FIRST] || has[W2V_DAY_FIRST] || has[W2V_MONTH_FIRST] || !matters)
        return w2v_ok();
    return W2V_BAD_DATA("the dates of '%.60s' are ambiguous: in %d/%d either the day or the month "
                        "may come first; write them as 2024-12-31",
                        column, timeline->first_open_date[0], timeline->first_open_date[1]);
}

double w2v_timeline_settle(const w2v_timeline *timeline, double key) {
    double seconds;
    date d = unpack(key, &seconds);
    return seconds_at(timeline->has[W2V_DAY_FIRST] ? (date){d.year, d.day, d.month} : d) + seconds;
}
