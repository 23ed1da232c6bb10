/* Reading table rows and adding to them, four columns for each lane.
 *
 * Memory is moved in sectors of 32 bytes, and one instruction should cover whole sectors. Where a
 * GPU adds four floats at once, a lane's columns are therefore adjacent. Elsewhere each of the four
 * takes an instruction, so consecutive lanes take consecutive columns. */
#ifndef W2V_KERNELS_CUDA_QUAD_CUH
#define W2V_KERNELS_CUDA_QUAD_CUH

#include "kernels/cuda/launch.cuh"

/* Where a column's sum lies in a row of `w2v_pending`. Sums are added one at a time, so adjacent
 * columns are dealt out over the four sectors of their group of 16. */
static __device__ __forceinline__ unsigned pending_place(unsigned column) {
    return has_vector_adds() ? column / 16 * 16 + column % 4 * 4 + column / 4 % 4 : column;
}

/* One lane's columns of a table's rows: a quad in each of SPANS spans of 4 * LANES columns, from
 * `first_column` on. Columns past the row's end read as zeros, and are not added to.
 *
 * A load that depends on a condition would wait for the one before it. So every load happens, and
 * those that should give zeros are pointed at a blank row. */
template <int LANES, int SPANS> struct lane_columns {
    const w2v_device_step &step;
    int first;

    __device__ lane_columns(const w2v_device_step &of, int first_column, int lane)
        : step(of), first(first_column + (has_vector_adds() ? 4 * lane : lane)) {}

    /* `table` has rows as wide as the job's. */
    __device__ __forceinline__ void load(const float *table, uint32_t row,
                                         float4 (&quads)[SPANS]) const {
        const float *blank = step.source + (size_t)blank_row(step) * step.job.stride;
        const auto address = [&](int span, int k) {
            return row_address(has(span, k) ? table + first + shift(span, k) : blank, row,
                               has(span, k) ? row_bytes() : 0);
        };
#pragma unroll
        for (int s = 0; s < SPANS; s++) {
            const auto one = [&](int k) { return load_fresh(address(s, k)); };
            quads[s] = has_vector_adds() ? load_fresh4(address(s, 0))
                                         : make_float4(one(0), one(1), one(2), one(3));
        }
    }

    /* The additions leave blank rows alone. */
    __device__ __forceinline__ void add_now(uint32_t row, const float4 (&quads)[SPANS]) const {
        float *address = row_address(step.sink + first, row, row_bytes());
#pragma unroll
        for (int s = 0; s < SPANS; s++) {
            if (has_vector_adds() && row < rows_with(s, 0))
                add_to_global4(address + shift(s, 0), quads[s]);
#pragma unroll
            for (int k = 0; k < 4; k++)
                if (!has_vector_adds() && row < rows_with(s, k))
                    add_to_global(address + shift(s, k), component(quads[s], k));
        }
    }

    /* Whoever changes a row covers its column 0, and that lane lists the row. */
    __device__ __forceinline__ void add_later(uint32_t row, const float4 (&quads)[SPANS]) const {
        const w2v_pending &pending = step.pending;
        if (row >= step.job.rows) return;
        unsigned long long *sums = pending.sums + (size_t)row * step.job.stride;
#pragma unroll
        for (int s = 0; s < SPANS; s++)
#pragma unroll
            for (int k = 0; k < 4; k++)
                if (has(s, k))
                    atomicAdd(
                        sums + pending_place(first + shift(s, k)),
                        (unsigned long long)__float2ll_rn(component(quads[s], k) * PENDING_SCALE));
        if (first == 0 && atomicAdd(pending.touched + row, 1U) == 0)
            pending.rows[atomicAdd(pending.count, 1U)] = row;
    }

    /* Adds to the sink, or in a deterministic round to what is pending. */
    __device__ __forceinline__ void add(uint32_t row, const float4 (&quads)[SPANS]) const {
        if (step.pending.sums)
            add_later(row, quads);
        else
            add_now(row, quads);
    }

  private:
    template <typename T>
    __device__ static T *row_address(T *base, uint32_t row, uint32_t row_bytes) {
        return reinterpret_cast<T *>(const_cast<char *>(reinterpret_cast<const char *>(base)) +
                                     (uint64_t)row * row_bytes);
    }

    __device__ static int shift(int span, int k) {
        return 4 * LANES * span + (has_vector_adds() ? k : LANES * k);
    }

    __device__ static float component(float4 quad, int k) {
        return k == 0 ? quad.x : k == 1 ? quad.y : k == 2 ? quad.z : quad.w;
    }

    __device__ bool has(int span, int k) const { return first + shift(span, k) < step.job.stride; }
    __device__ uint32_t rows_with(int span, int k) const {
        return has(span, k) ? step.job.rows : 0;
    }
    __device__ uint32_t row_bytes() const { return step.job.stride * (uint32_t)sizeof(float); }
};

/* A whole warp takes a row in spans of this many columns. */
constexpr int WARP_SPAN = 4 * WARP;

#endif
