/* This is the one file of C++ on the host, as simdjson has no other interface. */
#define SIMDJSON_EXCEPTIONS 0
#include <simdjson.h>

extern "C" {
#include "source/json.h"
}

namespace {

namespace json = simdjson::ondemand;

static_assert(simdjson::SIMDJSON_PADDING <= W2V_TEXT_PADDING, "simdjson reads past a record");

w2v_status checked(simdjson::error_code error) {
    if (!error) return w2v_ok();
    return W2V_BAD_DATA("it is not one whole JSON value, as each line must be (%.200s)",
                        simdjson::error_message(error));
}

/* A number keeps its spelling. Python writes a missing value as NaN. */
template <typename Value> w2v_status text_of(Value &value, w2v_text *out) {
    std::string_view text;
    W2V_CHECK(
        checked(simdjson::simdjson_result<std::string_view>(value.raw_json_token()).get(text)));
    if (text.front() == '"') {
        W2V_CHECK(checked(value.get_string().get(text)));
    } else {
        text = text.substr(0, text.find_first_of(" \t"));
        if (text == "null" || text == "NaN") text = "";
        if (text.find_first_not_of("+-.0123456789eE") != std::string_view::npos)
            return W2V_BAD_DATA(
                "expected a string, a number or a list of those, and found '%.*s'; a file must "
                "hold a record on each line, as `jq -c '.[]'` makes of an array",
                (int)W2V_MIN(text.size(), 20), text.data());
    }
    *out = {text.data(), text.size()};
    return w2v_ok();
}

template <typename Value> w2v_status set_cell(Value &value, size_t column, w2v_cells *cells) {
    json::array items;
    json::json_type type;
    w2v_text text;
    if (value.type().get(type) || type != json::json_type::array) {
        W2V_CHECK(text_of(value, &text));
        return w2v_cells_set(cells, column, text);
    }
    size_t start = cells->bytes.used;
    W2V_CHECK(checked(value.get_array().get(items)));
    for (auto next : items) {
        json::value item;
        W2V_CHECK(checked(next.get(item)));
        W2V_CHECK(text_of(item, &text));
        W2V_CHECK(w2v_cells_append(cells, text, '\0'));
    }
    return w2v_cells_set_list(cells, column, start);
}

w2v_status add_name(std::string_view name, w2v_cells *cells) {
    W2V_CHECK(w2v_cells_add_row(cells, 0));
    return w2v_cells_set(cells, 0, {name.data(), name.size()});
}

w2v_status read_object(json::document &document, const w2v_columns *columns, w2v_cells *cells) {
    json::object object;
    bool is_set[W2V_MOST_COLUMNS] = {};
    char names[200] = "";
    size_t listed = 0;
    W2V_CHECK(checked(document.get_object().get(object)));
    for (auto next : object) {
        json::field field;
        std::string_view name;
        W2V_CHECK(checked(std::move(next).get(field)));
        W2V_CHECK(checked(field.unescaped_key().get(name)));
        if (columns->count == 0) W2V_CHECK(add_name(name, cells));
        if (listed + name.size() + 1 < sizeof names) {
            names[listed++] = ' ';
            listed += name.copy(names + listed, name.size());
        }
        size_t k = 0;
        while (k < columns->count && (is_set[k] || name != columns->names[k])) k++;
        if (k == columns->count) continue;
        W2V_CHECK(set_cell(field.value(), k, cells));
        is_set[k] = true;
    }
    for (size_t k = 0; k < columns->count; k++)
        if (!is_set[k])
            return W2V_BAD_DATA("no field is named '%.60s'; it has:%s", columns->names[k],
                                listed ? names : " none");
    return w2v_ok();
}

} // namespace

w2v_status w2v_json_parse(void **state, const w2v_columns *columns, w2v_text record,
                          w2v_cells *cells) {
    if (!*state) *state = new (std::nothrow) json::parser;
    if (!*state) return w2v_no_memory(sizeof(json::parser));
    json::document document;
    json::json_type type;
    W2V_CHECK(checked(static_cast<json::parser *>(*state)
                          ->iterate(record.text, record.size, record.size + W2V_TEXT_PADDING)
                          .get(document)));
    W2V_CHECK(checked(document.type().get(type)));
    if (type == json::json_type::object)
        W2V_CHECK(read_object(document, columns, cells));
    else if (columns->count == 1 &&
             (type == json::json_type::array || type == json::json_type::string ||
              type == json::json_type::null))
        W2V_CHECK(set_cell(document, 0, cells));
    else
        return columns->count ? W2V_BAD_DATA("expected a JSON object") : add_name("text", cells);
    bool has_more = type != json::json_type::null && !document.current_location().error();
    return checked(has_more ? simdjson::TAPE_ERROR : simdjson::SUCCESS);
}

void w2v_json_destroy(void *state) { delete static_cast<json::parser *>(state); }
