/* Results on standard output. */
#ifndef W2V_CLI_PRINT_H
#define W2V_CLI_PRINT_H

#include "cli/cli.h"

/* Takes the document, which is NULL if it could not be built. */
w2v_status w2v_print_json(json_t *document, const char *path);

/* null for NaN. */
json_t *w2v_json_number(double value);

void w2v_print_failure(const w2v_status *status);

/* A tab or line end within the text is written as \t, \n or \r, so that it stays one cell. */
void w2v_print_text(const char *text, FILE *stream);

/* The same, and a tab after it. */
void w2v_print_cell(const char *text);

/* Takes and prints the next element of a JSON array that is too large to hold. NULL ends it. */
void w2v_print_element(json_t *element, size_t *printed);

/* A row of `query word cosine`, or without a query of the other two. */
void w2v_print_pair(const char *query, const char *word, float cosine);
json_t *w2v_pair_json(const char *query, const char *word, float cosine);

bool w2v_writes_to_stdout(const w2v_arguments *arguments);

/* Takes an object, and prints it as JSON or as `key value` rows, which make way for `-o -`. */
w2v_status w2v_print_facts(const w2v_arguments *arguments, json_t *facts);

/* Rows of `word score`, or in JSON objects with those two fields. */
w2v_status w2v_print_matches(const w2v_arguments *arguments, const w2v_model *model,
                             const w2v_match *matches, size_t count, const char *score_name,
                             const char *score_format);

/* Answers the query with up to -k words, and prints them so. */
w2v_status w2v_print_nearest(const w2v_arguments *arguments, const w2v_model *model,
                             const w2v_query *query, const char *score_name);

#endif
