/* The model that a run starts from, and the settings that it hands down. */
#ifndef W2V_MODEL_INHERIT_H
#define W2V_MODEL_INHERIT_H

#include "model/model.h"

static inline const char *w2v_name_of_init(const w2v_settings *settings) {
    return settings->init ? settings->init : "the starting model";
}

/* `init` is NULL if the settings name none. The caller destroys `loaded`, after a failure too. */
w2v_status w2v_load_init(const w2v_settings *settings, w2v_model **loaded, const w2v_model **init);

/* Takes the options that were not given from `init`, or from the checkpoint of a run that started
 * from it, and checks all of them. Either may be NULL. Strings are borrowed from the models. */
w2v_status w2v_inherit_settings(const w2v_model *init, const w2v_model *resumed,
                                w2v_settings *settings);

#endif
