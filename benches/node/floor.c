/* A Node module that builds known answers, and neither reads the event nor decides.
 *
 * After `prepare(answers)`, each call of `next` gives a new copy of the next answer. It frees
 * nothing, and trusts its caller. */
#include <node_api.h>
#include <stdbool.h>
#include <stdlib.h>

typedef struct Node {
    napi_valuetype kind;
    bool is_array, flag;
    size_t size;
    double number;
    char *key, *text;
    struct Node *parts;
} Node;

static Node answers;
static size_t position;

static char *text_of(napi_env env, napi_value value, size_t *size) {
    napi_get_value_string_utf8(env, value, NULL, 0, size);
    char *text = malloc(*size + 1);
    napi_get_value_string_utf8(env, value, text, *size + 1, size);
    return text;
}

static Node node_of(napi_env env, napi_value value) {
    Node node = {0};
    napi_typeof(env, value, &node.kind);
    if (node.kind == napi_boolean) napi_get_value_bool(env, value, &node.flag);
    if (node.kind == napi_number) napi_get_value_double(env, value, &node.number);
    if (node.kind == napi_string) node.text = text_of(env, value, &node.size);
    if (node.kind != napi_object) return node;
    napi_value keys, key, part;
    uint32_t count;
    size_t unused;
    napi_is_array(env, value, &node.is_array);
    napi_get_property_names(env, value, &keys);
    napi_get_array_length(env, keys, &count);
    node.parts = calloc(node.size = count, sizeof(Node));
    for (uint32_t i = 0; i < count; i++) {
        napi_get_element(env, keys, i, &key);
        napi_get_property(env, value, key, &part);
        node.parts[i] = node_of(env, part);
        node.parts[i].key = text_of(env, key, &unused);
    }
    return node;
}

static napi_value build(napi_env env, const Node *node) {
    napi_value value;
    if (node->kind == napi_boolean) napi_get_boolean(env, node->flag, &value);
    else if (node->kind == napi_number) napi_create_double(env, node->number, &value);
    else if (node->kind == napi_string) napi_create_string_utf8(env, node->text, node->size, &value);
    else if (node->kind != napi_object) napi_get_null(env, &value);
    else if (node->is_array) {
        napi_create_array_with_length(env, node->size, &value);
        for (size_t i = 0; i < node->size; i++)
            napi_set_element(env, value, i, build(env, &node->parts[i]));
    } else {
        napi_create_object(env, &value);
        for (size_t i = 0; i < node->size; i++)
            napi_set_named_property(env, value, node->parts[i].key, build(env, &node->parts[i]));
    }
    return value;
}

static napi_value prepare(napi_env env, napi_callback_info info) {
    napi_value given;
    napi_get_cb_info(env, info, &(size_t){1}, &given, NULL, NULL);
    answers = node_of(env, given), position = 0;
    return NULL;
}

static napi_value next(napi_env env, napi_callback_info info) {
    position = position + 1 == answers.size ? 0 : position + 1;
    return build(env, &answers.parts[position]);
}

NAPI_MODULE_INIT() {
    napi_property_descriptor functions[] = {{"prepare", .method = prepare}, {"next", .method = next}};
    napi_define_properties(env, exports, 2, functions);
    return exports;
}
