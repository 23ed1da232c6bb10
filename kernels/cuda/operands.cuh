/* Turning a tile into the operands of its step. This is where the objectives differ.
 *
 * A tile's slots are its input rows, then its noise rows and targets, then its tree nodes. All but
 * the nodes are listed in shared memory, since only they can hold one row twice. */
#ifndef W2V_KERNELS_CUDA_OPERANDS_CUH
#define W2V_KERNELS_CUDA_OPERANDS_CUH

#include "kernels/cuda/launch.cuh"

struct listed_slot {
    uint32_t row;
    float load; /* the slot's loss terms, summed over the centres */
};

static __host__ __device__ inline size_t most_listed_slots(const w2v_job &job) {
    return W2V_TILE + w2v_most_band(&job) + job.shared;
}

template <bool CBOW> struct tile_operands {
    const w2v_job &job;
    w2v_tile tile;
    w2v_tile_nodes tree;
    w2v_centre *window;  /* [W2V_TILE], shared */
    listed_slot *listed; /* shared */
    float *crowds; /* shared: the loads of all slots with the same row, and the terms in flight */

    __device__ int inputs() const { return CBOW ? tile.end - tile.begin : tile.count; }
    __device__ int targets() const { return CBOW ? tile.count : tile.end - tile.begin; }

    /* Outputs are counted from the first noise row. */
    __device__ int listed_outputs() const { return job.sampled ? job.shared + targets() : 0; }
    __device__ int outputs() const { return listed_outputs() + tree.count; }

    __device__ float band_weight(int centre, int position) const {
        const int offset = position - centre;
        const bool reached = offset >= window[centre].first && offset <= window[centre].last;
        return reached ? w2v_window_weight(&job, offset) : 0.0F;
    }

    /* CBOW: the share of an input slot in a centre's hidden vector. */
    __device__ float input_weight(int centre, int input) const {
        return band_weight(centre, tile.begin + input) * window[centre].scale;
    }

    __device__ float target_weight(int centre, int target) const {
        if (CBOW) return centre == target ? window[centre].pairs : 0.0F;
        return band_weight(centre, tile.begin + target);
    }

    __device__ float noise_weight(int centre, int noise) const {
        const bool meets = w2v_noise_centres(&job, noise) >> centre & 1;
        return meets ? window[centre].pairs * w2v_noise_weight(&job) : 0.0F;
    }

    __device__ uint32_t input_row(int input) const {
        return input < inputs() ? listed[input].row : NO_ROW;
    }

    __device__ uint32_t output_row(int output) const {
        if (output < listed_outputs()) return listed[inputs() + output].row;
        return output < outputs() ? tree.nodes[output - listed_outputs()].row : NO_ROW;
    }

    /* W+ and W+ + W- for a centre and an output. */
    __device__ void output_weights(int centre, int output, float &positive, float &total) const {
        positive = total = 0;
        if (output < job.shared) {
            total = noise_weight(centre, output);
        } else if (output < listed_outputs()) {
            positive = total = target_weight(centre, output - job.shared);
        } else if (output < outputs()) {
            const w2v_node node = tree.nodes[output - listed_outputs()];
            for (int k = node.begin; k < (int)node.end; k++) {
                total += target_weight(centre, (int)tree.order[k]);
                if (k < (int)node.middle) positive = total;
            }
        }
    }

    /* `load` is the output's own sum of weights. */
    __device__ float output_crowd(int output, float load) const {
        if (output < listed_outputs()) return crowds[inputs() + output];
        return output < outputs() ? job.busy[output_row(output)] + load : 1.0F;
    }

    __device__ listed_slot describe_slot(int slot) const {
        const int output = slot - inputs(), target = output - job.shared;
        float load = 0;
        if (output < 0) {
            if (!CBOW) load = window[slot].pairs;
            for (int i = 0; CBOW && i < tile.count; i++) load += input_weight(i, slot);
            return {w2v_token_word(tile.centres[CBOW ? tile.begin + slot : slot]),
                    load * job.input_terms};
        }
        for (int i = 0; i < tile.count; i++)
            load += target < 0 ? noise_weight(i, output) : target_weight(i, target);
        const uint32_t word =
            target < 0 ? tile.noise[output]
                       : w2v_token_word(tile.centres[CBOW ? target : tile.begin + target]);
        return {job.output_base + word, load};
    }

    /* By the whole block. `crowds` may be read after the caller's next barrier. */
    __device__ void describe() const {
        const int thread = (int)threadIdx.x, threads = (int)blockDim.x;
        const int slots = inputs() + listed_outputs();
        if (thread < W2V_TILE) window[thread] = w2v_centre_at(&job, &tile, thread);
        __syncthreads();
        for (int slot = thread; slot < slots; slot += threads) listed[slot] = describe_slot(slot);
        __syncthreads();
        for (int slot = thread; slot < slots; slot += threads) {
            const uint32_t row = listed[slot].row;
            /* With subwords, each part of an input brings its own. */
            const float busy = job.parts && slot < inputs() ? 0 : job.busy[row];
            float own = 0;
            for (int other = 0; other < slots; other++)
                own += listed[other].row == row ? listed[other].load : 0.0F;
            crowds[slot] = busy + own;
        }
    }
};

#endif
