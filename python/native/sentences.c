/* The module w2v._sentences, which walks Python's lists of words at C speed. Handles of the library
 * come as addresses. */
#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <w2v.h>

/* Words between two chances for other threads and for Ctrl-C. */
constexpr int WORDS_AT_A_STRETCH = 1 << 16;

typedef bool sentence_visitor(PyObject *words, Py_ssize_t count, void *context);

static PyObject *list_of(PyObject *sentence) {
    if (PyList_CheckExact(sentence)) return Py_NewRef(sentence);
    if (!PyUnicode_Check(sentence)) return PySequence_List(sentence);
    PyErr_SetString(PyExc_TypeError, "each sentence must be a list of words, not a str");
    return nullptr;
}

/* Here and below, false or NULL means that an exception is set. */
static bool visit_sentences(PyObject *sentences, sentence_visitor *visit, void *context) {
    PyObject *iterator = PyObject_GetIter(sentences), *sentence;
    Py_ssize_t stretch = 0;
    for (bool good = iterator; good && (sentence = PyIter_Next(iterator));) {
        PyObject *words = list_of(sentence);
        Py_ssize_t count = words ? PyList_Size(words) : 0;
        good = words && visit(words, count, context);
        Py_XDECREF(words);
        Py_DECREF(sentence);
        if (!good || (stretch += count + 1) < WORDS_AT_A_STRETCH) continue;
        stretch = 0;
        PyEval_RestoreThread(PyEval_SaveThread());
        good = PyErr_CheckSignals() == 0;
    }
    Py_XDECREF(iterator);
    return !PyErr_Occurred();
}

/* ---- Numbering words ---- */

typedef struct {
    PyObject *ids_of, *ids;
    Py_ssize_t count, capacity;
} numbering;

static bool number_word(numbering *n, PyObject *word, uint32_t *id) {
    PyObject *known = PyDict_GetItemWithError(n->ids_of, word);
    if (!known && PyErr_Occurred()) return false;
    *id = (uint32_t)(known ? PyLong_AsSsize_t(known) : PyDict_Size(n->ids_of));
    if (known) return true;
    PyObject *number = PyLong_FromUnsignedLong(*id);
    bool added = number && PyDict_SetItem(n->ids_of, word, number) == 0;
    Py_XDECREF(number);
    return added;
}

static bool number_sentence(PyObject *words, Py_ssize_t count, void *context) {
    numbering *n = context;
    if (n->count + count >= n->capacity) {
        n->capacity = (n->count + count) * 3 / 2 + 1;
        if (PyByteArray_Resize(n->ids, n->capacity * (Py_ssize_t)sizeof(uint32_t)) != 0)
            return false;
    }
    uint32_t *ids = (uint32_t *)PyByteArray_AsString(n->ids);
    for (Py_ssize_t i = 0; i < count; i++) {
        /* A key's own __hash__ could shorten the list. */
        PyObject *word = Py_XNewRef(PyList_GetItem(words, i));
        bool good = word && number_word(n, word, &ids[n->count++]);
        Py_XDECREF(word);
        if (!good) return false;
    }
    ids[n->count++] = W2V_END_OF_LINE;
    return true;
}

static PyObject *number(PyObject *, PyObject *sentences) {
    numbering n = {PyDict_New(), PyByteArray_FromStringAndSize(nullptr, 0)};
    bool good = n.ids_of && n.ids && visit_sentences(sentences, number_sentence, &n) &&
                PyByteArray_Resize(n.ids, n.count * (Py_ssize_t)sizeof(uint32_t)) == 0;
    PyObject *result = good ? Py_BuildValue("NO", PyDict_Keys(n.ids_of), n.ids) : nullptr;
    Py_XDECREF(n.ids);
    Py_XDECREF(n.ids_of);
    return result;
}

/* ---- Phrases ---- */

static bool succeeded(w2v_status status) {
    if (status.code != W2V_OK)
        PyErr_SetString(status.kind == W2V_FAILURE_MEMORY ? PyExc_MemoryError : PyExc_ValueError,
                        status.message);
    return status.code == W2V_OK;
}

/* The texts stay the words'. The caller frees the array with PyMem_Free. */
static w2v_text *texts_of(PyObject *words, Py_ssize_t count) {
    w2v_text *texts = PyMem_Malloc(count * sizeof *texts);
    if (!texts) PyErr_NoMemory();
    for (Py_ssize_t i = 0, size = 0; texts && i < count; i++) {
        PyObject *word = PyList_GetItem(words, i);
        texts[i].text = PyUnicode_AsUTF8AndSize(word, &size);
        texts[i].size = (size_t)size;
        if (texts[i].text) continue;
        if (!PyUnicode_Check(word))
            PyErr_Format(PyExc_TypeError, "a word of a phrase must be a str, not %R", word);
        PyMem_Free(texts);
        return nullptr;
    }
    return texts;
}

typedef struct {
    w2v_phraser *phraser;
    unsigned long long most_entries, tokens, min_count;
} counting;

static bool count_sentence(PyObject *words, Py_ssize_t count, void *context) {
    counting *c = context;
    w2v_text *texts = texts_of(words, count);
    bool good = texts && succeeded(w2v_phraser_count(c->phraser, texts, (size_t)count));
    PyMem_Free(texts);
    c->tokens += (size_t)count;
    if (!good || w2v_phraser_entries(c->phraser).count <= c->most_entries) return good;
    return succeeded(w2v_phraser_prune(c->phraser, c->min_count++));
}

static int take_address(PyObject *number, void *pointer) {
    *(void **)pointer = PyLong_AsVoidPtr(number);
    return !PyErr_Occurred();
}

static PyObject *count_phrases(PyObject *, PyObject *arguments) {
    counting c = {};
    PyObject *sentences;
    if (!PyArg_ParseTuple(arguments, "O&OKK", take_address, &c.phraser, &sentences, &c.most_entries,
                          &c.min_count))
        return nullptr;
    return visit_sentences(sentences, count_sentence, &c)
               ? Py_BuildValue("KK", c.tokens, c.min_count)
               : nullptr;
}

static bool note_score(PyObject *scores, PyObject *phrase, double value) {
    PyObject *score = PyFloat_FromDouble(value);
    bool noted = score && PyDict_SetItem(scores, phrase, score) == 0;
    Py_XDECREF(score);
    return noted;
}

static PyObject *joined_list(PyObject *words, Py_ssize_t count, const w2v_found_phrase *phrases,
                             size_t found, PyObject *scores) {
    Py_ssize_t size = count;
    for (size_t k = 0; k < found; k++) size -= (Py_ssize_t)(phrases[k].last - phrases[k].first);
    PyObject *list = PyList_New(size);
    for (size_t place = 0, at = 0, k = 0; list && at < (size_t)count; place++) {
        const w2v_found_phrase *phrase =
            k < found && phrases[k].first == at ? &phrases[k++] : nullptr;
        PyObject *item = phrase ? PyUnicode_FromStringAndSize(phrase->joined.text,
                                                              (Py_ssize_t)phrase->joined.size)
                                : Py_XNewRef(PyList_GetItem(words, (Py_ssize_t)at));
        at = (phrase ? phrase->last : at) + 1;
        if (item) PyList_SetItem(list, (Py_ssize_t)place, item);
        if (!item || (phrase && scores != Py_None && !note_score(scores, item, phrase->score)))
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *join_phrases(PyObject *, PyObject *arguments) {
    w2v_phraser *phraser;
    const w2v_phrase_scoring *how;
    PyObject *sentence, *scores, *list = nullptr;
    if (!PyArg_ParseTuple(arguments, "O&O&OO", take_address, &phraser, take_address, &how,
                          &sentence, &scores))
        return nullptr;
    PyObject *words = list_of(sentence);
    if (!words) return nullptr;
    Py_ssize_t count = PyList_Size(words);
    size_t found;
    w2v_text *texts = texts_of(words, count);
    w2v_found_phrase *phrases = PyMem_Malloc(count / 2 * sizeof *phrases);
    if (!phrases) PyErr_NoMemory();
    if (texts && phrases &&
        succeeded(w2v_phraser_join(phraser, how, texts, (size_t)count, phrases, &found)))
        list = joined_list(words, count, phrases, found, scores);
    PyMem_Free(phrases);
    PyMem_Free(texts);
    Py_DECREF(words);
    return list;
}

/* ---- Tables ---- */

static PyObject *stream_in(PyObject *, PyObject *capsule) {
    void *stream = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    return stream ? PyLong_FromVoidPtr(stream) : nullptr;
}

PyMODINIT_FUNC PyInit__sentences();
PyMODINIT_FUNC PyInit__sentences() {
    static PyMethodDef functions[] = {{"number", number, METH_O, nullptr},
                                      {"stream_in", stream_in, METH_O, nullptr},
                                      {"count_phrases", count_phrases, METH_VARARGS, nullptr},
                                      {"join_phrases", join_phrases, METH_VARARGS, nullptr},
                                      {}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "w2v._sentences", nullptr, -1, functions};
    return PyModule_Create(&module);
}
