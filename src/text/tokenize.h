/* Splitting text into words, and counting them. */
#ifndef W2V_TEXT_TOKENIZE_H
#define W2V_TEXT_TOKENIZE_H

#include "text/fold.h"
#include "text/vocab.h"

/* In a vocabulary that w2v_tokenize_count fills, the first two IDs are the line ends. */
enum { W2V_ID_LF, W2V_ID_CR, W2V_FIRST_WORD_ID };

/* Readable bytes that must follow the text. */
constexpr int W2V_TEXT_PADDING = 64;

constexpr int W2V_MAX_WORD_BYTES = (1 << 20) - 1;

static inline w2v_status w2v_word_too_long(const char *path, int most_bytes) {
    return W2V_BAD_DATA(
        "%s has a word of more than %d bytes; is it text, with spaces between the words?",
        strcmp(path, "-") == 0 ? "standard input" : path, most_bytes);
}

/* One for each thread. */
typedef struct {
    w2v_tokenize mode;
    bool unicode_spaces, plain_quotes;
    char separator; /* NUL splits at white space */
    w2v_folded folded;
} w2v_tokenizer;

w2v_status w2v_tokenizer_init(w2v_tokenizer *tokenizer, const w2v_settings *settings);
void w2v_tokenizer_free(w2v_tokenizer *tokenizer);

/* The size of the longest prefix that ends between words; 0 if there is none. */
size_t w2v_tokenize_cut(const w2v_tokenizer *tokenizer, const char *text, size_t size);

/* Counts the text's words and line ends in `vocab`, and appends their 32-bit IDs to `ids`. Quoted
 * items are changed in place. */
w2v_status w2v_tokenize_count(w2v_tokenizer *tokenizer, char *text, size_t size, w2v_vocab *vocab,
                              w2v_region *ids);

/* The same for words that are split already, at NULs. A line end is an item of its own. */
w2v_status w2v_count_items(const char *items, size_t size, w2v_vocab *vocab, w2v_region *ids);

#endif
