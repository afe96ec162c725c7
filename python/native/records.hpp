#pragma once

#include "events.hpp"

namespace furrow::python {

enum class Outcome { written, unusual, failed };

/// Writes a logging.LogRecord that has no traceback, and no more attributes than `usual_size` and those that
/// formatters add. `type` has LTTng's eight fields.
Outcome write_record(const EventType& type, PyObject* record, Py_ssize_t usual_size) noexcept;

/// A new reference to the local time of `seconds` and `milliseconds`, as logging spells it.
PyObject* spell_time(double seconds, double milliseconds) noexcept;

}  // namespace furrow::python
