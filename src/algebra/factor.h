/* Factorisations, by LAPACKE, which is loaded on first use. Matrices are row-major. */
#ifndef W2V_ALGEBRA_FACTOR_H
#define W2V_ALGEBRA_FACTOR_H

#include "algebra/dense.h"

/* Replaces a [rows, columns], with no more columns than rows, by the Q of its QR factorisation, and
 * fills r [columns, columns]. */
w2v_status w2v_orthonormalize(w2v_algebra *algebra, float *a, size_t rows, size_t columns,
                              float *r);

/* LAPACK counts the work space of a decomposition, about 4 * size^2, in 32 bits. */
constexpr int W2V_MAX_DECOMPOSED = 23000;

/* a [size, size] = u * diag(sigma) * vt, by falling sigma. `a` is overwritten. */
w2v_status w2v_decompose(double *a, size_t size, double *u, double *sigma, double *vt);

/* Leaves in the first rows of b [rows, sides] the x that minimises |a x - b|, for a [rows,
 * columns], which is overwritten. `rank` counts a's singular values above `tolerance` times the
 * largest. */
w2v_status w2v_least_squares(double *a, size_t rows, size_t columns, double *b, size_t sides,
                             double tolerance, size_t *rank);

#endif
