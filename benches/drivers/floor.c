/* A Python module that gives known answers and decides nothing, for from_python.py.
 *
 * After `prepare(answers)`, each call of another function with an event gives the next answer.
 * Like the package, it keeps to the stable interface of Python. It frees no answer, and trusts
 * its caller. */
#define Py_LIMITED_API 0x030A0000
#include <Python.h>
#include <stdlib.h>
#include <string.h>

typedef enum { SAME, INT, FLOAT, STR, DATE, DECIMAL, LIST, DICT } Kind;

typedef struct Node {
    Kind kind;
    Py_ssize_t size;     /* of the text, or how many parts it has */
    PyObject *object;    /* what it stands for */
    PyObject *key;       /* in its dict */
    union {
        long long whole; /* an int, or a date as YYYYMMDD */
        double real;
        char *text;
        struct Node *parts;
    };
} Node;

static PyObject *date, *decimal;
static Node answers;
static Py_ssize_t next;

static long part_of(PyObject *day, const char *name) {
    return PyLong_AsLong(PyObject_GetAttrString(day, name));
}

static void describe(Node *node, PyObject *object) {
    PyObject *type = (PyObject *)Py_TYPE(object), *item, *key;
    node->object = Py_NewRef(object);
    if (PyLong_CheckExact(object)) {
        node->kind = INT, node->whole = PyLong_AsLongLong(object);
    } else if (PyFloat_CheckExact(object)) {
        node->kind = FLOAT, node->real = PyFloat_AsDouble(object);
    } else if (PyUnicode_CheckExact(object) || type == decimal) {
        node->kind = type == decimal ? DECIMAL : STR;
        node->text = strdup(PyUnicode_AsUTF8AndSize(PyObject_Str(object), &node->size));
    } else if (type == date) {
        node->kind = DATE;
        node->whole =
            part_of(object, "year") * 10000 + part_of(object, "month") * 100 + part_of(object, "day");
    } else if (PyList_CheckExact(object) || PyDict_CheckExact(object)) {
        node->kind = PyList_CheckExact(object) ? LIST : DICT;
        node->size = PyObject_Length(object);
        node->parts = calloc(node->size, sizeof(Node));
        for (Py_ssize_t at = 0, cursor = 0; at < node->size; at++) {
            if (node->kind == LIST) {
                item = PyList_GetItem(object, at);
            } else {
                PyDict_Next(object, &cursor, &key, &item);
                node->parts[at].key = key;
            }
            describe(&node->parts[at], item);
        }
    }
}

/* Makes every object anew. */
static PyObject *built(const Node *node) {
    PyObject *made;
    switch (node->kind) {
    case INT:
        return PyLong_FromLongLong(node->whole);
    case FLOAT:
        return PyFloat_FromDouble(node->real);
    case STR:
        return PyUnicode_FromStringAndSize(node->text, node->size);
    case DATE: {
        int day = (int)node->whole;
        return PyObject_CallFunction(date, "iii", day / 10000, day / 100 % 100, day % 100);
    }
    case DECIMAL:
        return PyObject_CallFunction(decimal, "s", node->text);
    case LIST:
        made = PyList_New(node->size);
        for (Py_ssize_t at = 0; at < node->size; at++) {
            PyList_SetItem(made, at, built(&node->parts[at]));
        }
        return made;
    case DICT:
        made = PyDict_New();
        for (const Node *part = node->parts; part < node->parts + node->size; part++) {
            PyObject *item = built(part);
            PyDict_SetItem(made, part->key, item);
            Py_DecRef(item);
        }
        return made;
    default:
        return Py_NewRef(node->object);
    }
}

/* Copies the lists and dicts, which a caller may change, and shares all else. */
static PyObject *copied(const Node *node) {
    if (node->kind != LIST && node->kind != DICT) {
        return Py_NewRef(node->object);
    }
    PyObject *made = node->kind == LIST ? PyList_New(node->size) : PyDict_Copy(node->object);
    for (Py_ssize_t at = 0; at < node->size; at++) {
        const Node *part = &node->parts[at];
        if (node->kind == LIST) {
            PyList_SetItem(made, at, copied(part));
        } else if (part->kind == LIST || part->kind == DICT) {
            PyObject *item = copied(part);
            PyDict_SetItem(made, part->key, item);
            Py_DecRef(item);
        }
    }
    return made;
}

/* Reads each value of an event. */
static void visit(PyObject *object) {
    PyObject *item;
    Py_ssize_t at = 0;
    if (PyUnicode_CheckExact(object)) {
        PyUnicode_AsUTF8AndSize(object, &at);
    } else if (PyLong_CheckExact(object)) {
        PyLong_AsLongLong(object);
    } else if (PyFloat_CheckExact(object)) {
        PyFloat_AsDouble(object);
    } else if (PyDict_CheckExact(object)) {
        while (PyDict_Next(object, &at, NULL, &item)) {
            visit(item);
        }
    } else if (PyList_CheckExact(object)) {
        while (at < PyList_Size(object)) {
            visit(PyList_GetItem(object, at++));
        }
    }
}

static const Node *next_answer(void) {
    next = next == answers.size ? 0 : next;
    return &answers.parts[next++];
}

static PyObject *prepare(PyObject *module, PyObject *list) {
    describe(&answers, list);
    next = 0;
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static PyObject *build(PyObject *module, PyObject *event) {
    return built(next_answer());
}

static PyObject *read_and_build(PyObject *module, PyObject *event) {
    visit(event);
    return built(next_answer());
}

static PyObject *read_and_copy(PyObject *module, PyObject *event) {
    visit(event);
    return copied(next_answer());
}

PyMODINIT_FUNC PyInit_floor(void) {
    static PyMethodDef functions[] = {
        {"prepare", prepare, METH_O, NULL},
        {"build", build, METH_O, NULL},
        {"read_and_build", read_and_build, METH_O, NULL},
        {"read_and_copy", read_and_copy, METH_O, NULL},
        {NULL, NULL, 0, NULL},
    };
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "floor", .m_methods = functions};
    date = PyObject_GetAttrString(PyImport_ImportModule("datetime"), "date");
    decimal = PyObject_GetAttrString(PyImport_ImportModule("decimal"), "Decimal");
    return PyModule_Create(&module);
}
