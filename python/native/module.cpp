// furrow._native, which furrow/_native.pyi describes.

#include <cstring>

#include "records.hpp"

namespace furrow::python {
namespace {

const EventType* type_in(PyObject* capsule) noexcept {
    return static_cast<const EventType*>(PyCapsule_GetPointer(capsule, nullptr));
}

const EventType* first_of(PyObject* const* arguments, Py_ssize_t count, Py_ssize_t least) noexcept {
    if (count >= least) return type_in(arguments[0]);
    PyErr_SetString(PyExc_TypeError, "too few arguments");
    return nullptr;
}

PyObject* call_declare(PyObject* /*module*/, PyObject* arguments) noexcept {
    const char* name = nullptr;
    PyObject* names = nullptr;
    const char* kinds = nullptr;
    int ends_scope = 0;
    if (PyArg_ParseTuple(arguments, "sO!s|p", &name, &PyTuple_Type, &names, &kinds, &ends_scope) == 0)
        return nullptr;
    EventType* type = declare(name, names, kinds, ends_scope != 0);
    return type == nullptr ? nullptr : PyCapsule_New(type, nullptr, nullptr);
}

PyObject* call_is_enabled(PyObject* /*module*/, PyObject* capsule) noexcept {
    const EventType* type = type_in(capsule);
    return type == nullptr ? nullptr : PyBool_FromLong(type->is_enabled() ? 1 : 0);
}

PyObject* call_write(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count) noexcept {
    const EventType* type = first_of(arguments, count, 1);
    if (type == nullptr || (type->is_enabled() && !type->write({arguments + 1, arguments + count})))
        return nullptr;
    Py_RETURN_NONE;
}

PyObject* call_begin_scope(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count) noexcept {
    const EventType* begin = first_of(arguments, count, 2);
    const EventType* end = begin != nullptr ? type_in(arguments[1]) : nullptr;
    if (end == nullptr) return nullptr;
    if (!begin->is_enabled()) Py_RETURN_NONE;
    // The runtime takes a scope on the stack for one that ends before its function returns. The interpreter's
    // lock guards this one.
    static furrow_scope scope;
    if (!begin->write({arguments + 2, arguments + count})) return nullptr;
    scope = {};
    furrow_open_scope(&scope, &begin->event, &end->event);
    return PyBytes_FromStringAndSize(reinterpret_cast<const char*>(&scope), sizeof scope);
}

PyObject* call_end_scope(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count) noexcept {
    const EventType* end = first_of(arguments, count, 2);
    if (end == nullptr) return nullptr;
    furrow_scope scope{};
    if (PyBytes_Check(arguments[1]) && PyBytes_Size(arguments[1]) == sizeof scope)
        std::memcpy(&scope, PyBytes_AsString(arguments[1]), sizeof scope);
    if ((scope.owner != 0 || end->is_enabled()) && !end->write({arguments + 2, arguments + count}, &scope))
        return nullptr;
    Py_RETURN_NONE;
}

PyObject* call_write_record(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count) noexcept {
    const EventType* type = first_of(arguments, count, 3);
    if (type == nullptr) return nullptr;
    const Outcome outcome = type->is_enabled()
                                ? write_record(*type, arguments[1], PyLong_AsSsize_t(arguments[2]))
                                : Outcome::unusual;
    return outcome == Outcome::failed ? nullptr : PyBool_FromLong(outcome == Outcome::written ? 1 : 0);
}

PyObject* call_spell_time(PyObject* /*module*/, PyObject* arguments) noexcept {
    double seconds = 0;
    double milliseconds = 0;
    return PyArg_ParseTuple(arguments, "dd", &seconds, &milliseconds) == 0
               ? nullptr
               : spell_time(seconds, milliseconds);
}

template <typename Function>
PyCFunction erased(Function* function) noexcept {
    return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

PyMethodDef methods[] = {{"declare", call_declare, METH_VARARGS, nullptr},
                         {"is_enabled", call_is_enabled, METH_O, nullptr},
                         {"write", erased(call_write), METH_FASTCALL, nullptr},
                         {"begin_scope", erased(call_begin_scope), METH_FASTCALL, nullptr},
                         {"end_scope", erased(call_end_scope), METH_FASTCALL, nullptr},
                         {"write_record", erased(call_write_record), METH_FASTCALL, nullptr},
                         {"spell_time", call_spell_time, METH_VARARGS, nullptr},
                         {}};

PyModuleDef definition{
    PyModuleDef_HEAD_INIT, "furrow._native", nullptr, -1, methods, nullptr, nullptr, nullptr, nullptr};

}  // namespace
}  // namespace furrow::python

PyMODINIT_FUNC PyInit__native() { return PyModule_Create(&furrow::python::definition); }
