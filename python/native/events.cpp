#include "events.hpp"

#include <algorithm>
#include <cstring>

namespace furrow::python {
namespace {

/// Stands for this library, to the runtime.
constexpr char module_key = 0;

furrow_field field_of(const char* name, char kind) noexcept {
    if (kind == 's') return {name, FURROW_SHAPE_STRING, 0, 0, 0, nullptr};
    const int flags = kind == 'f' ? FURROW_FIELD_REAL : kind == 'i' ? FURROW_FIELD_SIGNED : 0;
    return {name, FURROW_SHAPE_NUMBER, sizeof(uint64_t), static_cast<uint16_t>(flags), 0, nullptr};
}

/// With escapes for what a trace's string cannot hold: null characters and lone surrogates.
Reference escaped(PyObject* text) noexcept {
    const Reference replaced(PyObject_CallMethod(text, "replace", "Cs", 0, "\\x00"));
    if (replaced.get() == nullptr) return Reference();
    return Reference(PyUnicode_AsEncodedString(replaced.get(), "utf-8", "backslashreplace"));
}

/// A program that runs untraced must not fail because it is traced.
Reference text_of(PyObject* object) noexcept {
    Reference text(PyObject_Str(object));
    if (text.get() != nullptr || PyErr_ExceptionMatches(PyExc_Exception) == 0) return text;
    PyErr_Clear();
    return Reference(PyUnicode_FromFormat("<str() failed for %R>", Py_TYPE(object)));
}

/// `owner` keeps the bytes, unless `object` does.
bool convert_text(PyObject* object, furrow_value& value, Reference& owner) noexcept {
    if (!PyUnicode_CheckExact(object)) {
        owner = text_of(object);
        object = owner.get();
        if (object == nullptr) return false;
    }
    Py_ssize_t size = 0;
    const char* bytes = PyUnicode_AsUTF8AndSize(object, &size);
    if (bytes == nullptr || std::strlen(bytes) != static_cast<size_t>(size)) {
        PyErr_Clear();
        owner = escaped(object);
        if (owner.get() == nullptr) return false;
        bytes = PyBytes_AsString(owner.get());
        size = PyBytes_Size(owner.get());
    }
    value = {reinterpret_cast<uintptr_t>(bytes), static_cast<size_t>(size)};
    return true;
}

bool convert_number(PyObject* object, char kind, furrow_value& value) noexcept {
    value = {};
    if (kind == 'f') {
        const double number = PyFloat_AsDouble(object);
        std::memcpy(&value.bits, &number, sizeof number);
    } else if (object != Py_None) {
        value.bits = PyLong_AsUnsignedLongLongMask(object);
    }
    return PyErr_Occurred() == nullptr;
}

}  // namespace

bool EventType::write(std::span<PyObject* const> objects, const furrow_scope* closed) const noexcept {
    if (objects.size() != field_count) {
        PyErr_SetString(PyExc_TypeError, "an event needs one value for each field");
        return false;
    }
    furrow_value values[most_fields + 1];
    Reference owners[most_fields];
    values[field_count] = {};
    for (size_t place = 0; place < field_count; ++place) {
        if (!(kinds[place] == 's' ? convert_text(objects[place], values[place], owners[place])
                                  : convert_number(objects[place], kinds[place], values[place])))
            return false;
    }
    if (closed != nullptr) {
        furrow_close_scope(closed, &event, values);
    } else {
        furrow_write_values(&event, values, __builtin_return_address(0));
    }
    return true;
}

EventType* declare(const char* name, PyObject* names, const char* kinds, bool ends_scope) noexcept {
    const size_t count = std::strlen(kinds);
    if (*name == '\0') {
        PyErr_SetString(PyExc_ValueError, "an event needs a name");
        return nullptr;
    }
    if (count > most_fields) {
        PyErr_Format(PyExc_ValueError, "an event can have %zu fields at most", most_fields);
        return nullptr;
    }
    furrow_field fields[most_fields + 1]{};
    for (size_t place = 0; place < count; ++place) {
        PyObject* item = PyTuple_GetItem(names, static_cast<Py_ssize_t>(place));
        const char* field_name = item == nullptr ? nullptr : PyUnicode_AsUTF8AndSize(item, nullptr);
        if (field_name == nullptr) return nullptr;
        fields[place] = field_of(field_name, kinds[place]);
    }
    auto* type = static_cast<EventType*>(std::calloc(1, sizeof(EventType)));
    if (type == nullptr) {
        PyErr_NoMemory();
        return nullptr;
    }
    type->field_count = count;
    std::copy_n(kinds, count, type->kinds);
    const furrow_description description{
        sizeof description, name, fields, nullptr, nullptr, nullptr, nullptr, nullptr, ends_scope ? 1 : 0};
    furrow_register_event(&module_key, &type->event, &description);
    return type;
}

}  // namespace furrow::python
