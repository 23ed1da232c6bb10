/* t-SNE (van der Maaten and Hinton, 2008) on squared cosine distances, from a PCA start, with
 * scikit-learn's schedule. Every pair repels, and all but the faintest attract. Each point's sums
 * have a fixed order, so threads do not change the map. */
#include "base/blas.h"
#include "base/random.h"
#include "query/search.h"

constexpr int EXAGGERATED_STEPS = 250;
constexpr int STEPS = 1000;
constexpr int SMALL = 400;     /* points, below which threads do not pay */
constexpr int SMALL_TRIES = 4; /* descents, of which a small map keeps the best */

typedef struct {
    size_t n, dim;
    int threads;
    float *unit;            /* [n, dim] */
    float *p;               /* [n, n] cosines, then joint probabilities */
    float *y;               /* [2, n] */
    float *pull, *push;     /* [2, n] */
    float *velocity, *gain; /* [2, n] */
    float *closeness;       /* [n] each point's sum of 1 / (1 + distance^2) */
    w2v_sparse near;        /* the joint probabilities that attract */
} tsne;

/* The row's entropy, and its sum of weights, at precision `beta`. */
W2V_VECTORISED static float entropy_at(const float *distances, size_t n, float beta, float *total) {
    float sum = 0, weighted = 0;
#pragma omp simd reduction(+ : sum, weighted)
    for (size_t j = 0; j < n; j++) {
        float weight = w2v_exp_negative(beta * distances[j]);
        sum += weight;
        weighted += weight * distances[j];
    }
    *total = sum;
    return logf(sum) + beta * weighted / sum;
}

/* Turns a row of cosines into the neighbour distribution with that perplexity. */
static void calibrate_row(float *row, size_t n, size_t self, float perplexity) {
    float nearest = 4, low = -20, high = 30, beta = 1, total = 1;
    row[self] = row[n - 1]; /* the others come first, for now */
    for (size_t j = 0; j + 1 < n; j++)
        nearest = fminf(nearest, row[j] = (1 - row[j]) * (1 - row[j]));
    for (size_t j = 0; j + 1 < n; j++) row[j] -= nearest;
    for (int step = 0; step < 22; step++) {
        beta = exp2f((low + high) / 2);
        *(entropy_at(row, n - 1, beta, &total) > logf(perplexity) ? &low : &high) =
            (low + high) / 2;
    }
    for (size_t j = 0; j + 1 < n; j++) row[j] = w2v_exp_negative(beta * row[j]) / total;
    row[n - 1] = row[self];
    row[self] = 0;
}

static void find_affinities(const tsne *t, float perplexity) {
    size_t n = t->n;
    w2v_blas_multiply(n, n, t->dim, (w2v_factor){t->unit, t->dim, false},
                      (w2v_factor){t->unit, t->dim, true}, 0, t->p, n);
#pragma omp parallel for num_threads(t->threads)
    for (size_t i = 0; i < n; i++) calibrate_row(t->p + i * n, n, i, perplexity);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            t->p[i * n + j] = t->p[j * n + i] =
                (t->p[i * n + j] + t->p[j * n + i]) / (2 * (float)n);
}

/* Those below a hundredth of a typical neighbour's hold little, and the rest are scaled up for it.
 */
static w2v_status keep_near(tsne *t, float perplexity) {
    size_t n = t->n;
    float least = 0.01F / perplexity / (float)n;
    double total = 0;
    w2v_status status = w2v_ok();
    t->near = (w2v_sparse){n, n, .starts = w2v_alloc(&status, n + 1, sizeof(size_t))};
    W2V_CHECK(status);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++) {
            if (t->p[i * n + j] < least) continue;
            W2V_CHECK(w2v_region_append(&t->near.entries,
                                        &(w2v_sparse_entry){(uint32_t)j, t->p[i * n + j]},
                                        sizeof(w2v_sparse_entry)));
            total += t->p[i * n + j];
        }
        t->near.starts[i + 1] = t->near.entries.used / sizeof(w2v_sparse_entry);
    }
    for (size_t i = 0; i < n; i++)
        W2V_EACH_ENTRY(entry, &t->near, i) ((w2v_sparse_entry *)entry)->value /= (float)total;
    return status;
}

static float dot(const float *a, const float *b, size_t n) {
    double sum = 0;
    for (size_t i = 0; i < n; i++) sum += (double)a[i] * b[i];
    return (float)sum;
}

/* The two first principal components, by subspace iteration from a seeded start. A trace of that
 * start stays, to part points that coincide. */
static void start_from_pca(const tsne *t, uint64_t seed, uint32_t attempt, float *axes) {
    size_t n = t->n, dim = t->dim;
    for (size_t d = 0; d < dim; d++) {
        double mean = 0;
        for (size_t i = 0; i < n; i++) mean += t->unit[i * dim + d] / (double)n;
        for (size_t i = 0; i < n; i++) t->unit[i * dim + d] -= (float)mean;
    }
    float *noise = t->pull, *x = t->y, *y = t->y + n;
    for (size_t i = 0; i < 2 * n; i++)
        t->y[i] = noise[i] =
            (float)w2v_random(seed, W2V_DRAW_MAP, attempt, i, 0).v[0] * 0x1p-32F - 0.5F;
    for (int step = 0; step < 50; step++) {
        w2v_normalize(x, (int)n);
        float along = dot(x, y, n);
        for (size_t i = 0; i < n; i++) y[i] -= along * x[i];
        w2v_blas_multiply(2, dim, n, (w2v_factor){t->y, n, false},
                          (w2v_factor){t->unit, dim, false}, 0, axes, dim);
        w2v_normalize(axes, (int)dim);
        w2v_normalize(axes + dim, (int)dim);
        w2v_blas_multiply(2, n, dim, (w2v_factor){axes, dim, false},
                          (w2v_factor){t->unit, dim, true}, 0, t->y, n);
    }
    float scale = 1e-4F / fmaxf(sqrtf(dot(x, x, n) / (float)n), 1e-6F);
    for (size_t i = 0; i < 2 * n; i++)
        t->y[i] = t->y[i] * scale + noise[i] * (attempt ? 1e-4F : 1e-6F);
}

W2V_VECTORISED static void find_forces(const tsne *t, size_t i) {
    size_t n = t->n;
    const float *x = t->y, *y = t->y + n;
    const w2v_sparse_entry *near = w2v_sparse_row(&t->near, i);
    size_t count = t->near.starts[i + 1] - t->near.starts[i];
    float pull_x = 0, pull_y = 0, push_x = 0, push_y = 0, closeness = 0;
#pragma omp simd reduction(+ : pull_x, pull_y) simdlen(8)
    for (size_t k = 0; k < count; k++) {
        float dx = x[i] - x[near[k].column], dy = y[i] - y[near[k].column];
        float pull = near[k].value / (1 + dx * dx + dy * dy);
        pull_x += pull * dx, pull_y += pull * dy;
    }
#pragma omp simd reduction(+ : push_x, push_y, closeness) simdlen(16)
    for (size_t j = 0; j < n; j++) {
        float dx = x[i] - x[j], dy = y[i] - y[j], q = 1 / (1 + dx * dx + dy * dy);
        push_x += q * q * dx, push_y += q * q * dy;
        closeness += q;
    }
    t->pull[i] = pull_x, t->pull[n + i] = pull_y;
    t->push[i] = push_x, t->push[n + i] = push_y;
    t->closeness[i] = closeness - 1;
}

/* Returns the sum that turns closeness into probabilities. */
static double find_all_forces(const tsne *t) {
    double total = 0;
#pragma omp parallel for num_threads(t->threads)
    for (size_t i = 0; i < t->n; i++) find_forces(t, i);
    for (size_t i = 0; i < t->n; i++) total += t->closeness[i];
    return fmax(total, 1e-12);
}

static void descend(const tsne *t) {
    float rate = fmaxf((float)t->n / 48, 50);
    for (int step = 0; step < STEPS; step++) {
        bool early = step < EXAGGERATED_STEPS;
        float total = (float)find_all_forces(t);
        for (size_t i = 0; i < 2 * t->n; i++) {
            if (step == 0 || step == EXAGGERATED_STEPS) t->velocity[i] = 0, t->gain[i] = 1;
            float gradient = 4 * ((early ? 12.0F : 1.0F) * t->pull[i] - t->push[i] / total);
            t->gain[i] =
                gradient * t->velocity[i] < 0 ? t->gain[i] + 0.2F : fmaxf(t->gain[i] * 0.8F, 0.01F);
            t->velocity[i] = (early ? 0.5F : 0.8F) * t->velocity[i] - rate * t->gain[i] * gradient;
            t->y[i] += t->velocity[i];
        }
    }
}

static double divergence_of(const tsne *t) {
    size_t n = t->n;
    double sum = 0, total = find_all_forces(t);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < i; j++) {
            double p = t->p[i * n + j], dx = t->y[i] - t->y[j], dy = t->y[n + i] - t->y[n + j];
            if (p > 1e-14) sum += 2 * p * log(p * total * (1 + dx * dx + dy * dy));
        }
    }
    return sum;
}

double w2v_usual_perplexity(size_t count) { return W2V_CLAMP(((double)count - 1) / 3, 1, 30); }

w2v_status w2v_tsne(const w2v_model *model, const size_t *rows, size_t count, double perplexity,
                    uint64_t seed, w2v_point *points, double *divergence) {
    if (count < 3 || count > W2V_MAX_MAP)
        return W2V_BAD_DATA("a map takes 3 to %d words, not %zu", W2V_MAX_MAP, count);
    if (!(perplexity >= 1 && perplexity < (double)count))
        return W2V_BAD_USAGE("--perplexity takes a number from 1 to %zu here", count - 1);
    for (size_t i = 0; i < count; i++) W2V_CHECK(w2v_need_direction(model, rows[i]));
    W2V_CHECK(w2v_blas_load());
    size_t n = count, dim = model->dim;
    w2v_status status = w2v_ok();
    float *memory = w2v_alloc(&status, n * (dim + n + 11) + 2 * dim, sizeof(float));
    if (!memory) return status;
    float *lists = memory + n * (dim + n);
    tsne t = {n,
              dim,
              n < SMALL ? 1 : w2v_threads(W2V_AUTO),
              memory,
              memory + n * dim,
              lists,
              lists + 2 * n,
              lists + 4 * n,
              lists + 6 * n,
              lists + 8 * n,
              lists + 10 * n};
    for (size_t i = 0; i < n; i++) w2v_add_unit_vector(model, rows[i], 1, t.unit + i * dim);
    find_affinities(&t, (float)perplexity);
    W2V_TRY(keep_near(&t, (float)perplexity));
    for (uint32_t attempt = 0; attempt < (n < SMALL ? SMALL_TRIES : 1); attempt++) {
        start_from_pca(&t, seed, attempt, lists + 11 * n);
        descend(&t);
        double reached = divergence_of(&t);
        if (attempt > 0 && reached >= *divergence) continue;
        *divergence = reached;
        for (size_t i = 0; i < n; i++) points[i] = (w2v_point){t.y[i], t.y[n + i]};
    }
done:
    w2v_sparse_free(&t.near);
    free(memory);
    return status;
}
