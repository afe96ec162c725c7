#include "records.hpp"

#include <algorithm>
#include <ctime>

namespace furrow::python {
namespace {

enum Key {
    dict,
    get_message,
    message,
    asctime,
    exc_info,
    stack_info,
    created,
    msecs,
    first_copied,
    key_count = 14
};
constexpr const char* key_names[key_count] = {"__dict__",   "getMessage", "message", "asctime",   "exc_info",
                                              "stack_info", "created",    "msecs",   "name",      "funcName",
                                              "lineno",     "levelno",    "thread",  "threadName"};
constexpr size_t copied_count = key_count - first_copied;

PyObject* key(size_t which) noexcept {
    static PyObject* interned[key_count];
    if (interned[which] == nullptr) interned[which] = PyUnicode_InternFromString(key_names[which]);
    return interned[which];
}

}  // namespace

PyObject* spell_time(double seconds, double milliseconds) noexcept {
    static time_t last_second = -1;
    static char text[48];
    static size_t length = 0;
    if (const auto second = static_cast<time_t>(std::clamp(seconds, 0.0, 1e12));
        std::exchange(last_second, second) != second) {
        tm parts{};
        localtime_r(&second, &parts);
        length = std::strftime(text, sizeof text - 3, "%Y-%m-%d %H:%M:%S,", &parts);
    }
    auto rest = static_cast<unsigned>(std::clamp(milliseconds, 0.0, 999.0));
    for (size_t place = 3; place-- > 0; rest /= 10) text[length + place] = static_cast<char>('0' + rest % 10);
    return PyUnicode_FromStringAndSize(text, static_cast<Py_ssize_t>(length + 3));
}

Outcome write_record(const EventType& type, PyObject* record, Py_ssize_t usual_size) noexcept {
    // First, since the program's own __str__() may change the record.
    const Reference text(PyObject_CallMethodObjArgs(record, key(get_message), nullptr));
    const Reference attributes(text.get() == nullptr ? nullptr : PyObject_GetAttr(record, key(dict)));
    if (attributes.get() == nullptr) return Outcome::failed;
    const auto find = [&](size_t which) { return PyDict_GetItem(attributes.get(), key(which)); };
    Py_ssize_t size = PyDict_Size(attributes.get());
    if (size != usual_size) size -= (find(message) != nullptr ? 1 : 0) + (find(asctime) != nullptr ? 1 : 0);
    PyObject* const seconds = find(created);
    PyObject* const milliseconds = find(msecs);
    if (size != usual_size || find(exc_info) != Py_None || find(stack_info) != Py_None ||
        seconds == nullptr || milliseconds == nullptr || !PyFloat_CheckExact(seconds) ||
        !PyFloat_CheckExact(milliseconds))
        return Outcome::unusual;

    const Reference time(spell_time(PyFloat_AsDouble(seconds), PyFloat_AsDouble(milliseconds)));
    if (time.get() == nullptr) return Outcome::failed;
    PyObject* values[2 + copied_count] = {time.get(), text.get()};
    for (size_t place = 0; place < copied_count; ++place) {
        PyObject* value = values[2 + place] = find(first_copied + place);
        // The references are borrowed, which is safe only if converting them runs none of the program's code.
        if (value == nullptr || (!PyUnicode_CheckExact(value) && !PyLong_CheckExact(value)))
            return Outcome::unusual;
    }
    return type.write(values) ? Outcome::written : Outcome::failed;
}

}  // namespace furrow::python
