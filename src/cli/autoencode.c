/* The autoencode command. */
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/vectors.h"

typedef struct {
    w2v_arguments common;
    w2v_autoencode_job job;
    const char *networks, *encode, *decode;
} own_arguments;

/* clang-format off */
static const w2v_option autoencode_options[] = {
    W2V_VECTORS_OUTPUT_OPTION,
    {W2V_OWN_ARGUMENT("code", INT, job.code), "R", nullptr, "train, with R values in a code", 1, W2V_MAX_RANK},
    {W2V_OWN_ARGUMENT("networks", TEXT, networks), "FILE",
     .help = "where the trained networks go; by default OUTPUT.networks.safetensors"},
    {W2V_OWN_ARGUMENT("encode", TEXT, encode), "NETWORKS", .help = "encode the rows with trained networks", .is_input = true},
    {W2V_OWN_ARGUMENT("decode", TEXT, decode), "NETWORKS", .help = "the rows are codes; decode them", .is_input = true},
    {W2V_OWN_ARGUMENT("hidden", INT, job.hidden), "N", "auto",
     "values in each hidden layer; auto is as in a row, from 64 to 256", 1, 16384},
    {W2V_OWN_ARGUMENT("epochs", INT, job.epochs), "N", "auto", "auto is 10, or enough for 4,000 steps", 1, 1e6},
    {W2V_OWN_ARGUMENT("lr", REAL, job.rate), "RATE", "0.005", "Adam's highest rate", 1e-30, 1e30},
    {W2V_OWN_ARGUMENT("seed", INT64, job.seed), "N", "1", "for the start and the held-out rows", 0, 0x1p63},
    W2V_FORCE_OPTION,
    {},
};
/* clang-format on */

static w2v_status train(const w2v_arguments *arguments, const w2v_model *model,
                        w2v_autoencoder **net, json_t *facts) {
    w2v_display display;
    w2v_autoencode_result result;
    w2v_display_init(&display, arguments->quiet);
    w2v_status status =
        w2v_autoencoder_train(model, &OWN(arguments)->job, &display.monitor, net, &result);
    w2v_display_clear(&display);
    W2V_CHECK(status);
    if (result.best_epoch == 0)
        w2v_note(&display.monitor, "no epoch did better than the linear start, which is kept; if "
                                   "the rows do lie on a curve, try another --lr");
    json_object_update_new(facts, json_pack("{s:i, s:i, s:I, s:f, s:f}", "epochs", result.epochs,
                                            "best_epoch", result.best_epoch, "held_out_rows",
                                            (json_int_t)result.held_out, "held_out_error",
                                            result.error, "svd_held_out_error", result.svd_error));
    char path[PATH_MAX];
    const char *networks = w2v_side_file(arguments, OWN(arguments)->networks, "networks", path);
    if (networks) return w2v_autoencoder_save(*net, networks);
    w2v_note(&display.monitor, "the networks are not saved, as the output is no file; to decode "
                               "later, pass --networks FILE");
    return status;
}

static w2v_status autoencode(const w2v_arguments *arguments, w2v_model *model) {
    const char *stored = OWN(arguments)->encode ? OWN(arguments)->encode : OWN(arguments)->decode;
    w2v_autoencoder *net = nullptr;
    w2v_model *converted = nullptr;
    json_t *facts = json_pack("{s:I}", "rows", (json_int_t)w2v_model_size(model));
    double error;
    w2v_status status;
    W2V_TRY(stored ? w2v_autoencoder_load(stored, &net) : train(arguments, model, &net, facts));
    W2V_TRY(w2v_autoencoder_convert(net, OWN(arguments)->decode ? W2V_DECODER : W2V_ENCODER, model,
                                    &converted, OWN(arguments)->decode ? nullptr : &error));
    if (!OWN(arguments)->decode) json_object_set_new(facts, "error", w2v_json_number(error));
    W2V_TRY(w2v_save_vectors(arguments, converted));
    status = w2v_print_facts(arguments, json_incref(facts));
done:
    json_decref(facts);
    w2v_model_destroy(converted);
    w2v_autoencoder_destroy(net);
    return status;
}

static w2v_status run_autoencode(const w2v_arguments *given) {
    bool trains = OWN(given)->job.code > 0;
    if (trains + (OWN(given)->encode != nullptr) + (OWN(given)->decode != nullptr) != 1)
        return W2V_BAD_USAGE(
            "give one of these: --code R to train, --encode NETWORKS, or --decode NETWORKS");
    if (!trains && OWN(given)->networks)
        return W2V_BAD_USAGE("--networks names where --code saves them; to use them, give the file "
                             "to --encode or --decode");
    char path[PATH_MAX];
    const char *networks =
        trains ? w2v_side_file(given, OWN(given)->networks, "networks", path) : nullptr;
    W2V_CHECK(w2v_guard_vectors(given, networks, W2V_FILE_NETWORKS));
    return w2v_with_vectors(given, autoencode);
}

const w2v_command w2v_autoencode_command = {
    .name = "autoencode",
    .usage = "MATRIX --code R -o FILE",
    .summary =
        "Compress rows to codes with a nonlinear autoencoder, and print its error beside the SVD's",
    .own_size = sizeof(own_arguments),
    .least_words = 1,
    .most_words = 1,
    .tables = {autoencode_options, w2v_vectors_options, w2v_resource_options, w2v_common_options},
    .run = run_autoencode,
};
