#pragma once

#include <Python.h>
#include <furrow/detail/abi.h>

#include <span>
#include <utility>

// Types of events that are made at run time. All of it runs under the interpreter's lock. A function that
// fails has set Python's exception.
namespace furrow::python {

inline constexpr size_t most_fields = 64;

/// Owns a reference, or none.
class Reference {
public:
    explicit Reference(PyObject* object = nullptr) noexcept : object_(object) {}
    Reference(Reference&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
    Reference& operator=(Reference&& other) noexcept {
        std::swap(object_, other.object_);
        return *this;
    }
    ~Reference() { Py_XDECREF(object_); }

    PyObject* get() const noexcept { return object_; }

private:
    PyObject* object_;
};

/// A letter for each field: `i` and `u` for integers of 64 bits, `f` for a double, `s` for str() of anything.
struct EventType {
    furrow_event event;
    size_t field_count;
    char kinds[most_fields];

    /// Relaxed: the runtime copes with an event that comes just after it was disabled.
    bool is_enabled() const noexcept {
        return __atomic_load_n(&event.state, __ATOMIC_RELAXED) != FURROW_STATE_OFF;
    }
    /// `closed` is the scope that this event ends, or null.
    bool write(std::span<PyObject* const> objects, const furrow_scope* closed = nullptr) const noexcept;
};

/// It lasts for ever. `names` is a tuple.
EventType* declare(const char* name, PyObject* names, const char* kinds, bool ends_scope) noexcept;

}  // namespace furrow::python
