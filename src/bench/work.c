#include "bench/work.h"

/* A hidden vector meets an output row in three products, and an averaged input row in two. */
static void add_products(w2v_work *work, const w2v_job *job, double outputs, double inputs) {
    work->multiply_adds += (3 * outputs + (w2v_mixes_inputs(job) ? 2 * inputs : 0)) * job->dim;
}

/* The pairs of a centre and a node that lies above one of its targets. */
static int count_node_cells(const w2v_job *job, const w2v_centre *centres,
                            const w2v_tile_nodes *list) {
    int cells = 0;
    for (const w2v_node *node = list->nodes; node < list->nodes + list->count; node++) {
        for (int i = list->first_centre; i < list->first_centre + W2V_TILE; i++) {
            bool meets = false;
            for (int k = node->begin; k < (int)node->end && !meets; k++) {
                int offset = list->first_target + (int)list->order[k] - i;
                meets = offset >= centres[i].first && offset <= centres[i].last &&
                        w2v_target_weight(job, &centres[i], offset) > 0;
            }
            cells += meets;
        }
    }
    return cells;
}

static void add_parts(w2v_work *work, const w2v_job *job, uint32_t word) {
    if (!job->parts) return;
    int count = w2v_parts_of(job, &word).count;
    work->rows += count - 1;
    work->multiply_adds += 2.0 * count * job->dim;
}

static void add_run(w2v_work *work, const w2v_job *job, const w2v_batch *batch, uint32_t unit) {
    w2v_run run = w2v_run_at(job, batch, unit);
    w2v_centre centres[W2V_RUN];
    for (int i = 0; i < W2V_RUN; i++) {
        centres[i] = w2v_centre_at(job, &run, i);
        int contexts = centres[i].last - centres[i].first;
        double outputs = job->softmax ? job->words : 0;
        if (job->sampled) outputs = w2v_side_reach(job->objective.targets, contexts) + job->shared;
        if (contexts > 0) add_products(work, job, outputs, contexts);
    }
    for (int tile = 0; job->tree && tile < w2v_tile_count(&run); tile++) {
        w2v_tile_nodes list = w2v_nodes_at(job, batch, unit, &run, tile);
        add_products(work, job, count_node_cells(job, centres, &list), 0);
        work->rows += list.count;
    }
    int targets = w2v_target_count(job, &run), inputs = w2v_side_count(job->objective.inputs, &run);
    work->rows += inputs + (job->sampled ? job->shared + targets : 0);
    for (int k = 0; k < inputs; k++)
        add_parts(work, job,
                  w2v_token_word(run.centres[k + w2v_side_first(job->objective.inputs, &run)]));
    if (job->softmax) work->rows += (double)job->words / w2v_units_in_flight(job);
}

void w2v_work_add(w2v_work *work, const w2v_job *job, const w2v_batch *batch) {
    for (uint32_t unit = 0; unit < batch->units; unit++) {
        if (!job->examples) {
            add_run(work, job, batch, unit);
            continue;
        }
        w2v_example example = w2v_example_at(job, batch, unit);
        add_products(work, job, example.terms, example.input_count);
        work->rows += example.terms + example.input_count;
        for (int k = 0; k < example.input_count; k++) add_parts(work, job, example.inputs[k]);
    }
}
