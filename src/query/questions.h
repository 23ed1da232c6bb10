/* Reading evaluation files: analogies `a b c d` under `: section` lines, or pairs `a b rating`. */
#ifndef W2V_QUERY_QUESTIONS_H
#define W2V_QUERY_QUESTIONS_H

#include "text/fold.h"
#include "text/vocab.h"

typedef struct {
    uint32_t words[4]; /* IDs among the file's own words; a pair has two */
    uint32_t section;
    double rating;
} w2v_question;

typedef struct {
    bool keeps_case; /* set before reading */
    bool analogies;
    w2v_vocab words;    /* as w2v_question_key gives them */
    w2v_vocab sections; /* their names */
    w2v_question *items;
    size_t count, capacity;
} w2v_questions;

/* Fields are split at tabs, or else at semicolons, commas or spaces. Comments (#) are skipped, and
 * so are title rows before the first question. Zero `out` first; free it after a failure too. */
w2v_status w2v_questions_read(const char *path, w2v_questions *out);
void w2v_questions_free(w2v_questions *questions);

/* The form in which words are compared. Its text may lie in `folded`. */
w2v_status w2v_question_key(const w2v_questions *questions, const char *word, w2v_folded *folded,
                            w2v_key *key);

#endif
