/* Edge lists, node2vec's walks, and recommending. */
#include "support.h"

#include "corpus/walk.h"

constexpr int NODES = 7;

/* Node 0 is a hub, 2 has a loop, and 6 is a leaf or a dead end. Two edges are repeated. */
static const int edges[][3] = {{0, 1, 1}, {0, 2, 3}, {0, 3, 1}, {4, 0, 8}, {0, 5, 2},
                               {1, 2, 5}, {2, 2, 2}, {2, 3, 1}, {3, 0, 4}, {3, 4, 1},
                               {5, 6, 1}, {5, 1, 1}, {0, 1, 2}};

typedef double weight_table[NODES][NODES];

static void write_edges(bool is_weighted, bool is_directed, bool repeats, weight_table weights) {
    FILE *file = fopen("e", "w");
    require(file, "cannot write");
    memset(weights, 0, sizeof(weight_table));
    for (size_t i = 0; i < W2V_COUNT(edges); i++) {
        int a = edges[i][0], b = edges[i][1], weight = is_weighted ? edges[i][2] : 1;
        if (!repeats && weights[a][b] > 0) continue;
        fprintf(file, "%d %d %d\n", a, b, weight);
        weights[a][b] += weight;
        if (!is_directed && a != b) weights[b][a] += weight;
    }
    fclose(file);
}

/* Each count must lie within five standard deviations of what the paper's rule gives. */
static void check_steps(weight_table weights, double p, double q, int last, int node,
                        const double counts[NODES]) {
    double masses[NODES], mass = 0, total = 0;
    for (int next = 0; next < NODES; next++) {
        mass += masses[next] = weights[node][next] * (next == last              ? 1 / p
                                                      : weights[last][next] > 0 ? 1
                                                                                : 1 / q);
        total += counts[next];
    }
    for (int next = 0; next < NODES && total > 0; next++) {
        double chance = masses[next] / mass,
               slack = chance > 0 ? 3 + 5 * sqrt(total * chance * (1 - chance)) : 0;
        require(fabs(counts[next] - total * chance) <= slack,
                "p %g, q %g: %d, %d, %d came %.0f times, and not %.0f", p, q, last, node, next,
                counts[next], total * chance);
    }
}

static void check_walks(weight_table weights, bool is_directed, double p, double q) {
    w2v_settings settings = settings_from(
        "graph=yes directed=%d p=%g q=%g walks=1000 walk-length=12", is_directed, p, q);
    static uint32_t tokens[NODES * 1000 * 12 + 1];
    double counts[NODES][NODES][NODES] = {};
    w2v_walks *walks;
    assert_ok(
        w2v_walks_create(&(w2v_source){(const char *[]){"e"}, 1}, &settings, nullptr, &walks));
    size_t size = w2v_walk(walks, 0, 0, walks->count, tokens);
    for (size_t at = 2; at < size; at++) {
        int nodes[3];
        for (int i = 0; i < 3; i++)
            nodes[i] =
                *w2v_vocab_word(&walks->graph.names, w2v_token_word(tokens[at - 2 + i])) - '0';
        counts[nodes[0]][nodes[1]][nodes[2]] += !((tokens[at] | tokens[at - 1]) & W2V_LINE_START);
    }
    assert_true(is_directed ? size > 30000 : size == walks->count * 12);
    for (int pair = 0; pair < NODES * NODES; pair++)
        check_steps(weights, p, q, pair / NODES, pair % NODES, counts[pair / NODES][pair % NODES]);
    w2v_walks_destroy(walks);
}

TEST(steps_have_node2vecs_exact_chances) {
    const double values[] = {0.01, 0.5, 1, 4, 100};
    weight_table weights;
    for (int kind = 0; kind < 8; kind++) {
        write_edges(kind & 1, kind & 2, kind & 4, weights);
        for (size_t i = 0; i < 25; i++)
            check_walks(weights, kind & 2, values[i / 5], values[i % 5]);
    }
}

TEST(edge_lists_read_alike_however_they_were_saved) {
    const char *const files[] = {
        "1 2 0.5\n2 3 2\n3 1 1\n3 4 1",
        "# A graph\n# from\tto\n1\t2\t.5\n\n2\t3\t2\n3\t1\t1\n3\t4\t1\n",
        "\xef\xbb\xbfMy graph\r\nVon;Nach;Gewicht\r\n1;2;0,5\r\n2;3;2\r\n;;\r\n3;1;1\r\n3;4;1\r\n",
        ",Weight,Target,Source,note\n0,0.5,2,1,x\n1,2,3,2,x\n2,1,1,3,x\n3,1,4,3,x\n",
        "index,from_id,to_id,sentiment\n0,1,2.0,0.5\n1,2,3.0,2\n2,3,1.0,1\n3,3,4.0,1\n",
        "1|2|0.5\n2|3|2\n3|1|1\n3|4|1\n",
        "\"from\" \"to\" \"w\"\n\"1\" \"2\" 0,5\n2 3 2,0\n3 1 1,0\n3 4 1,0\n",
        "Exported on Monday\n  1  2  0.5\n  2  3  2\n  3  1  1\n  3  4  1\n",
        ("{\"a\":1,\"b\":2,\"weight\":0.5}\n{\"a\":2,\"b\":3,\"weight\":2}\n{\"a\":3,\"b\":1,"
         "\"weight\":1}\n{\"a\":3,\"b\":4,\"weight\":1}")};
    uint64_t first = hash_of(write_repeated("e", files[0], 1), "graph=yes");
    for (size_t i = 1; i < W2V_COUNT(files); i++)
        require(hash_of(write_repeated("e", files[i], 1), "graph=yes") == first, "file %zu differs",
                i);
    assert_prints("node1 node2 node3\nnode2 node3\nnode3\n",
                  "w2v walk %s --directed --walks 1 -o -",
                  WRITE("e", "node1 node2\nnode2 node3\n"));
    assert_prints("New York\t#nyc\n#nyc\n", "w2v walk %s --directed --walks 1 -o -",
                  WRITE("e", "from,to,time\nNew York,#nyc,0\n"));
    assert_prints("a b\nb\nu v\nv\n", "w2v walk %s --directed --walks 1 -o -",
                  WRITE("e", "a,b\nu,v\n"));
    assert_prints("source a\na\n", "w2v walk %s --directed --walks 1 -o -",
                  WRITE("e", "source,target,id\nsource,a,0\n"));
    const char *const faults[][2] = {
        {"a b 1\nb c -1\n", "line 2: a weight must be 0, or"},
        {"a b\nb c 1\nc d 2\n", "line 1: it ends before the field 'weight'"},
        {"a,b,1\nb,c,\nc,d,1\n", "line 2: the weight is missing"},
        {"a b NA\nb c 1\n", "line 1: a weight"},
        {"a,b\n,c\n", "line 2: the source is missing"},
        {"a b {}\n", "data=False"},
        {"a b 1 2\n", "name those in a header"},
        {"# none\n", "no edges"}};
    for (size_t i = 0; i < W2V_COUNT(faults); i++)
        assert_fails(try_reading(write_repeated("e", faults[i][0], 1), "graph=yes"), W2V_ERROR_DATA,
                     faults[i][1]);
    assert_exits(2, "--q needs --graph", "w2v train e -q --q 2 -o /dev/null");
}

/* Two cliques, named as write_topics names its words, with one edge between them. */
static void write_cliques() {
    assert_runs("awk 'BEGIN { print \"a0 b0\"; for (i = 0; i < 20; i++) for (j = 0; j < i; j++) "
                "print \"a\" i, \"a\" j \"\\nb\" i, \"b\" j }' >e");
}

TEST(training_takes_the_walks_that_are_written) {
    write_cliques();
    assert_runs("w2v walk e --q 2 --seed 5 --threads 1 -o one && for run in 1 2; do w2v walk e --q "
                "2 --seed 5 --threads 3 -o three || exit; done && cmp one three && "
                "w2v vocab one --min-count 1 -o counts && w2v train e --graph --q 2 --seed 5 "
                "--save-vocab same -o m.safetensors && cmp counts same");
    assert_prints("dim\t128\nwindow\t10\nsample\t0.0\nepochs\t1\n",
                  "w2v info m.safetensors | grep -E '^(window|sample|epochs|dim)\t' | uniq");
    assert_exits(1, "holds no walks", "cp e copy && w2v walk e -o copy");
    assert_prints("41\n", "echo 'a1 new' >>e && w2v train e --init m.safetensors -o m.safetensors "
                          "&& w2v info m.safetensors | grep '^words' | cut -f 2");
}

TEST(a_graph_trains_alike_on_any_threads_and_on_ranks) {
    need_mpi();
    write_cliques();
    w2v_model *models[2];
    for (int i = 0; i < 2; i++)
        models[i] = train_on(
            "e",
            settings_from(
                "graph=yes dim=16 epochs=2 walk-length=1500 walks=1 deterministic=yes threads=%d",
                1 + 2 * i),
            nullptr);
    assert_true(same_tables(models[0], models[1]));
    for (int i = 0; i < 2; i++) w2v_model_destroy(models[i]);
    assert_runs(
        MPIRUN
        "-n 3 w2v train e --graph --dim 16 --device cpu -o r.safetensors --save-vocab shared && "
        "w2v vocab e --graph -o alone && cmp alone shared");
    assert_ok(w2v_model_load("r.safetensors", models));
    assert_true(topic_purity(models[0]) > 0.95);
    w2v_model_destroy(models[0]);
}

static bool stop_in_second_epoch(const w2v_progress *progress, void *) {
    return progress->epoch < 2;
}

TEST(a_graph_resumes_from_a_checkpoint) {
    write_cliques();
    w2v_settings settings = settings_from("graph=yes dim=8 epochs=3 p=2 deterministic=yes");
    w2v_model *whole = train_on("e", settings, nullptr), *resumed;
    w2v_corpus *corpus = read_corpus("e", &settings);
    settings.checkpoint = "k.safetensors";
    assert_int_equal(
        w2v_train(corpus, &settings, &(w2v_monitor){stop_in_second_epoch}, &resumed, nullptr).code,
        W2V_STOPPED);
    resumed = train_on("e", settings, nullptr);
    assert_true(same_tables(whole, resumed));
    w2v_model_destroy(resumed);
    w2v_model_destroy(whole);
    w2v_corpus_destroy(corpus);
}

/* ---- Recommending ---- */

static w2v_model *shop() {
    static float inputs[] = {1, 0, 0, 1, 1, 1, -1, 0}, outputs[] = {0, 0, 2, 0, 0, 3, 0, 0};
    static const uint64_t counts[] = {1, 1, 1, 5};
    w2v_content content = {
        {4, "tea\0jam\0Nuts, salted\0bag", 25, counts}, 2, 2, {{inputs, 4}, {outputs, 4}}};
    w2v_model *model;
    assert_ok(w2v_model_assemble(
        &content, "{\"noise_power\": 1, \"group\": \"g\", \"item\": \"i\"}", &model));
    return model;
}

TEST(recommendations_add_frequency_to_the_output_weights) {
    w2v_model *model = shop();
    assert_ok(w2v_model_save(model, "shop.safetensors"));
    w2v_model_destroy(model);
    assert_prints("jam\t0.551873\nbag\t0.373439\n",
                  "w2v recommend shop.safetensors tea unknown -k 2"); /* as e² to 5 to 1 */
    WRITE("q", "tea,jam\n\nunknown\n\"Nuts, salted\"\n");
    assert_prints("1\tNuts, salted\n4\tjam\n",
                  "w2v recommend shop.safetensors --queries q -k 1 | cut -f 1,2");
    assert_prints("tea\tjam\njam\tNuts, salted\nNuts, salted\tjam\nbag\ttea\n",
                  "w2v recommend shop.safetensors --all -k 1 | cut -f 1,2");
    assert_prints("total\t0.0000\nrecommend\t1.0000\npopularity\t0.5000\n",
                  "w2v eval shop.safetensors %s --next-item -k 1 | grep hit@1 | cut -f 2,4",
                  WRITE("held", "tea,jam\njam,\"Nuts, salted\",bag\n"));
    assert_exits(1, "did you mean 'tea'", "w2v recommend shop.safetensors tee");
    assert_exits(1, "needs output weights",
                 "w2v convert shop.safetensors -o v.txt && w2v recommend v.txt tea");
}

TEST(the_last_item_of_a_session_counts_most) {
    write_repeated("c", "a0,b0\na1,b1\na2,b2\n", 300);
    assert_runs("w2v train c --config \"$W2V_SOURCE/configs/sessions.ini\" -o m.safetensors");
    assert_prints("b0\n", "w2v recommend m.safetensors a1 a0 -k 1 | cut -f 1");
    assert_prints("1.0000\n",
                  "w2v eval m.safetensors %s --next-item -k 1 | grep 'recommend.hit' | cut -f 4",
                  WRITE("held", "a1,a0,b0\na0,a2,b2\n"));
}

TEST(cuda_recommends_as_the_cpu_does) {
    need_gpu();
    w2v_model *model = shop();
    w2v_match matches[2];
    assert_ok(w2v_model_set_device(model, "cuda", W2V_AUTO));
    assert_ok(
        w2v_recommend(model, &(w2v_lines){1, (uint64_t[]){0, 1}, (uint32_t[]){0}}, 2, matches));
    assert_int_equal(matches[1].row, 3);
    assert_near(matches[0].score, 0.552, 1e-2);
    w2v_model_destroy(model);
}

RUN_TESTS(T(steps_have_node2vecs_exact_chances), T(edge_lists_read_alike_however_they_were_saved),
          T(training_takes_the_walks_that_are_written),
          T(a_graph_trains_alike_on_any_threads_and_on_ranks), T(a_graph_resumes_from_a_checkpoint),
          T(recommendations_add_frequency_to_the_output_weights),
          T(the_last_item_of_a_session_counts_most), T(cuda_recommends_as_the_cpu_does))
