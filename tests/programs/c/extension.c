#include <Python.h>

static PyObject *weigh(PyObject *module, PyObject *parcel) {
    PyObject *grams = PyDict_GetItemString(parcel, "grams");
    PyDict_SetItemString(parcel, "seen", Py_True); // @mark
    return PyLong_FromSsize_t(grams->ob_type->tp_basicsize); // @crash
}

static PyMethodDef methods[] = {{"weigh", weigh, METH_O}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "scale", NULL, -1, methods};

PyMODINIT_FUNC PyInit_scale(void) { return PyModule_Create(&definition); }
