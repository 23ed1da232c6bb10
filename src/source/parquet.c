/* DuckDB is called through ADBC, Arrow's interface to databases, which is the same in all of its
 * versions. */
#include "source/parquet.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

/* ---- The part of ADBC 1.1 that is used. Its calls give 0 on success. ---- */

constexpr int ADBC_VERSION = 1001000;

typedef struct {
    void *own[2];
} handle;

typedef struct adbc_error {
    char *message;
    int32_t vendor_code;
    char state[5];
    void (*release)(struct adbc_error *);
    void *own[2];
} adbc_error;

typedef uint8_t unary_call(handle *, adbc_error *), binary_call(handle *, handle *, adbc_error *);

static struct {
    void *unused_0[3];
    unary_call *database_init, *database_new;
    uint8_t (*database_set_option)(handle *, const char *, const char *, adbc_error *);
    unary_call *database_release;
    void *unused_7[5];
    binary_call *connection_init;
    unary_call *connection_new;
    void *unused_14[2];
    unary_call *connection_release;
    void *unused_17[3];
    uint8_t (*execute)(handle *, struct ArrowArrayStream *, int64_t *, adbc_error *);
    void *unused_21[2];
    binary_call *statement_new;
    void *unused_24;
    unary_call *statement_release;
    void *unused_26;
    uint8_t (*set_query)(handle *, const char *, adbc_error *);
    void *unused_28[100];
} driver;

/* ---- Loading DuckDB ---- */

static char offered[PATH_MAX];
static w2v_status loaded;

void w2v_offer_duckdb(const char *path) { snprintf(offered, sizeof offered, "%s", path); }

static void load() {
    void *library = dlopen(*offered ? offered : "libduckdb.so", RTLD_NOW | RTLD_LOCAL);
    uint8_t (*init)(int, void *, adbc_error *) = nullptr;
    if (library) *(void **)&init = dlsym(library, "duckdb_adbc_init");
    if (init && init(ADBC_VERSION, &driver, &(adbc_error){}) == 0) return;
    const char *why = dlerror();
    loaded = W2V_BAD_DATA(
        "reading it needs DuckDB 1.4 or later: with pip, install w2v[parquet]; otherwise install "
        "libduckdb, as from conda-forge, and put its folder on LD_LIBRARY_PATH (%.150s)",
        why ? why : "it is too old");
}

/* ---- A file ---- */

struct w2v_parquet {
    int file;
    handle database, connection, statement;
    struct ArrowArrayStream stream;
    adbc_error error;
};

static bool connect_to(w2v_parquet *p, int threads) {
    char count[16];
    snprintf(count, sizeof count, "%d", threads);
    const char *const options[][2] = {{"threads", count},
                                      {"autoinstall_known_extensions", "false"},
                                      {"enable_external_file_cache", "false"}};
    if (driver.database_new(&p->database, &p->error)) return false;
    for (size_t i = 0; i < W2V_COUNT(options); i++)
        if (driver.database_set_option(&p->database, options[i][0], options[i][1], &p->error))
            return false;
    return !driver.database_init(&p->database, &p->error) &&
           !driver.connection_new(&p->connection, &p->error) &&
           !driver.connection_init(&p->connection, &p->database, &p->error) &&
           !driver.statement_new(&p->connection, &p->statement, &p->error);
}

/* The file goes by its descriptor, since DuckDB would take its name for a pattern or an address. */
static bool select_from_file(w2v_parquet *p, const char *columns, const char *limit) {
    char query[200];
    snprintf(query, sizeof query, "SELECT %s FROM read_parquet('/dev/fd/%d') %s", columns, p->file,
             limit);
    if (p->stream.release) p->stream.release(&p->stream);
    p->stream = (struct ArrowArrayStream){};
    return !driver.set_query(&p->statement, query, &p->error) &&
           !driver.execute(&p->statement, &p->stream, nullptr, &p->error);
}

static w2v_status failure_of(const w2v_parquet *p, const char *path) {
    const char *message = p->error.message ? p->error.message : "DuckDB failed";
    return W2V_BAD_DATA("cannot read %.150s as Parquet: %.*s", path, (int)strcspn(message, "\n"),
                        message);
}

w2v_status w2v_parquet_open(w2v_arrow *arrow, w2v_wanted wanted, const w2v_settings *settings,
                            int threads, w2v_parquet **out) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (loaded.code != W2V_OK)
        return W2V_BAD_DATA("%.100s is a Parquet file, and %s", arrow->name, loaded.message);
    w2v_status status = w2v_ok();
    w2v_parquet *p = *out = w2v_alloc(&status, 1, sizeof *p);
    if (!p) return status;
    arrow->stream = &p->stream;
    if ((p->file = open(arrow->name, O_RDONLY | O_CLOEXEC)) < 0)
        return W2V_CANNOT("read", arrow->name, errno);
    if (!connect_to(p, threads) || !select_from_file(p, "*", "LIMIT 0"))
        return failure_of(p, arrow->name);
    W2V_CHECK(w2v_arrow_open(arrow, wanted, settings));
    /* Only the chosen columns are decoded, under names by which they are chosen again. */
    static const char *const names[][W2V_MOST_COLUMNS] = {
        {"text"}, {"text"}, {"g", "i", "o"}, {"source", "target", "weight"}};
    w2v_settings renamed = {
        .group = "g", .item = "i", .order = arrow->columns.count > 2 ? "o" : nullptr};
    char columns[120], *end = columns;
    for (size_t k = 0; k < arrow->columns.count; k++)
        end += sprintf(end, "%s#%zu AS \"%s\"", k ? ", " : "", arrow->columns.places[k] + 1,
                       names[wanted][k]);
    w2v_arrow_close(arrow);
    return select_from_file(p, columns, "") ? w2v_arrow_open(arrow, wanted, &renamed)
                                            : failure_of(p, arrow->name);
}

void w2v_parquet_destroy(w2v_parquet *p) {
    if (!p) return;
    if (p->stream.release) p->stream.release(&p->stream);
    if (p->statement.own[0]) driver.statement_release(&p->statement, &p->error);
    if (p->connection.own[0]) driver.connection_release(&p->connection, &p->error);
    if (p->database.own[0]) driver.database_release(&p->database, &p->error);
    if (p->error.release) p->error.release(&p->error);
    if (p->file >= 0) close(p->file);
    free(p);
}
