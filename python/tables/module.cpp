// furrow._tables, which python/furrow/_tables.pyi describes.
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "ctf/reader/summary.hpp"
#include "os/error.hpp"
#include "query/arrow.hpp"
#include "text/printable.hpp"
#include "view/typed_selection.hpp"

namespace furrow::python {
namespace {

using SharedDatabase = std::shared_ptr<const query::Database>;

constexpr const char* database_name = "furrow.database";
PyObject* error_type = nullptr;

/// Python's error has been set.
struct PythonError {};

struct Release {
    void operator()(PyObject* object) const { Py_DECREF(object); }
};
using Object = std::unique_ptr<PyObject, Release>;

Object owned(PyObject* object) {
    if (object == nullptr) throw PythonError();
    return Object(object);
}

template <typename... Targets>
void parse(PyObject* arguments, const char* format, Targets... targets) {
    if (PyArg_ParseTuple(arguments, format, targets...) == 0) throw PythonError();
}

/// Other threads of Python run meanwhile.
template <typename Work>
auto without_interpreter(const Work& work) {
    const std::unique_ptr<PyThreadState, decltype(&PyEval_RestoreThread)> state(PyEval_SaveThread(),
                                                                                PyEval_RestoreThread);
    return work();
}

/// Bytes that are no UTF-8 stand as lone surrogates, as in the names of files.
std::string text_of(PyObject* object) {
    const Object bytes = owned(PyUnicode_AsEncodedString(object, "utf-8", "surrogateescape"));
    return {PyBytes_AsString(bytes.get()), static_cast<size_t>(PyBytes_Size(bytes.get()))};
}

Object object_of(const std::string& text) {
    return owned(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape"));
}

std::optional<std::string> optional_text_of(PyObject* object) {
    return object == Py_None ? std::nullopt : std::optional(text_of(object));
}

uint64_t number_of(PyObject* object) {
    const uint64_t number = PyLong_AsUnsignedLongLong(object);
    if (PyErr_Occurred() != nullptr) throw PythonError();
    return number;
}

template <typename Item, typename Convert>
std::vector<Item> vector_of(PyObject* list, const Convert& convert) {
    std::vector<Item> items;
    for (Py_ssize_t index = 0; index < PyList_Size(list); ++index)
        items.emplace_back(convert(PyList_GetItem(list, index)));
    if (PyErr_Occurred() != nullptr) throw PythonError();
    return items;
}

template <typename Items, typename Convert>
Object list_of(const Items& items, const Convert& convert) {
    Object list = owned(PyList_New(0));
    for (const auto& item : items) {
        if (PyList_Append(list.get(), convert(item).get()) != 0) throw PythonError();
    }
    return list;
}

template <typename Content>
Object capsule_of(Content content, const char* name) {
    auto own = std::make_unique<Content>(std::move(content));
    Object capsule = owned(PyCapsule_New(own.get(), name, [](PyObject* self) {
        const std::unique_ptr<Content> held(
            static_cast<Content*>(PyCapsule_GetPointer(self, PyCapsule_GetName(self))));
        // Unless a reader has moved it out.
        if constexpr (requires { held->release; }) {
            if (held->release != nullptr) held->release(held.get());
        }
    }));
    static_cast<void>(own.release());
    return capsule;
}

const SharedDatabase& database_of(PyObject* capsule) {
    const void* const pointer = PyCapsule_GetPointer(capsule, database_name);
    if (pointer == nullptr) throw PythonError();
    return *static_cast<const SharedDatabase*>(pointer);
}

analysis::EventPair pair_of(PyObject* tuple) {
    PyObject *begin = nullptr, *end = nullptr, *key = nullptr;
    parse(tuple, "UU|U", &begin, &end, &key);
    return {text_of(begin), text_of(begin), text_of(end), key != nullptr ? text_of(key) : ""};
}

Object open_traces(PyObject* arguments) {
    PyObject *paths = nullptr, *patterns = nullptr, *exclusions = nullptr, *filter = nullptr, *pids = nullptr,
             *threads = nullptr, *begin = nullptr, *end = nullptr, *pairs = nullptr, *symbols = nullptr,
             *sysroot = nullptr;
    int is_utc = 0;
    parse(arguments, "OOOOOOOOpOOU", &paths, &patterns, &exclusions, &filter, &pids, &threads, &begin, &end,
          &is_utc, &pairs, &symbols, &sysroot);
    const view::TypedSelection selection{
        vector_of<std::string>(patterns, text_of),
        vector_of<std::string>(exclusions, text_of),
        optional_text_of(filter),
        {vector_of<uint64_t>(pids, number_of), vector_of<std::string>(threads, text_of)},
        optional_text_of(begin),
        optional_text_of(end),
        is_utc != 0};
    const analysis::PassOptions options{
        .search = {vector_of<std::filesystem::path>(symbols, text_of), text_of(sysroot)},
        .pairs = vector_of<analysis::EventPair>(pairs, pair_of),
        .selection = selection.parse()};
    const auto all_paths = vector_of<std::filesystem::path>(paths, text_of);
    return capsule_of(
        without_interpreter([&] { return std::make_shared<const query::Database>(all_paths, options); }),
        database_name);
}

Object list_tables(PyObject* capsule) {
    return list_of(database_of(capsule)->tables(), [](const auto& table) {
        const Object columns = list_of(table->columns, [](const query::Column& column) {
            return owned(
                Py_BuildValue("(ON)", object_of(column.name).get(), PyBool_FromLong(column.is_hidden)));
        });
        return owned(Py_BuildValue("(ONNO)", object_of(table->name).get(),
                                   PyBool_FromLong(table->may_have_rows),
                                   PyBool_FromLong(table->is_of_events), columns.get()));
    });
}

/// Adds the column to the scan.
query::Comparison comparison_of(PyObject* tuple, query::ArrowRequest& request) {
    PyObject *name = nullptr, *value = nullptr;
    unsigned char operation = 0;
    parse(tuple, "UbO", &name, &operation, &value);
    query::Comparison comparison{request.scan.columns.size(),
                                 static_cast<query::Comparison::Operator>(operation)};
    const query::Column& column =
        request.table->columns[request.scan.columns.emplace_back(request.table->find_column(text_of(name)))];
    const bool is_text = PyUnicode_Check(value) != 0;
    if (column.is_list || column.type == query::Type::blob || is_text != (column.type == query::Type::text))
        throw UsageError("the column " + text::in_quotes(column.name) + " cannot be compared with a " +
                         (is_text ? "text" : "number"));
    if (is_text) {
        comparison.text = text_of(value);
    } else if (PyFloat_Check(value) != 0) {
        const double real = PyFloat_AsDouble(value);
        comparison.number =
            query::Cell::of(column.type == query::Type::float32 ? static_cast<float>(real) : real);
    } else {
        int overflow = 0;
        const int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow);
        comparison.number = overflow == 0 ? query::Cell::of(number) : query::Cell::of(number_of(value));
    }
    if (PyErr_Occurred() != nullptr) throw PythonError();
    return comparison;
}

std::pair<SharedDatabase, query::ArrowRequest> request_of(PyObject* arguments) {
    PyObject *capsule = nullptr, *name = nullptr, *columns = nullptr, *comparisons = nullptr;
    int allows_damage = 0;
    parse(arguments, "OUOOp", &capsule, &name, &columns, &comparisons, &allows_damage);
    const SharedDatabase& database = database_of(capsule);
    query::ArrowRequest request{.table = &database->table(text_of(name)),
                                .allows_damage = allows_damage != 0};
    request.scan.columns = vector_of<size_t>(
        columns, [&](PyObject* column) { return request.table->find_column(text_of(column)); });
    request.column_count = request.scan.columns.size();
    request.scan.comparisons = vector_of<query::Comparison>(
        comparisons, [&](PyObject* tuple) { return comparison_of(tuple, request); });
    return {database, std::move(request)};
}

Object make_schema(PyObject* arguments) {
    return capsule_of(export_schema(request_of(arguments).second), "arrow_schema");
}

Object make_stream(PyObject* arguments) {
    auto [database, request] = request_of(arguments);
    return capsule_of(export_stream(std::move(database), std::move(request)), "arrow_array_stream");
}

Object list_warnings(PyObject* capsule) {
    const SharedDatabase& database = database_of(capsule);
    return list_of(without_interpreter([&] { return database->warnings(); }), object_of);
}

Object list_damage(PyObject* capsule) { return list_of(database_of(capsule)->damage(), object_of); }

Object list_hosts(PyObject* capsule) { return list_of(database_of(capsule)->catalog().hosts(), object_of); }

Object list_recorded_events(PyObject* capsule) {
    const SharedDatabase& database = database_of(capsule);
    const ctf::EventCounts counts =
        without_interpreter([&] { return count_events(database->catalog(), [](uint64_t) {}); });
    return list_of(counts.by_name, [](const auto& entry) { return object_of(entry.first); });
}

Object split_times(PyObject* arguments) {
    PyObject *capsule = nullptr, *size = nullptr;
    parse(arguments, "OO", &capsule, &size);
    const SharedDatabase& database = database_of(capsule);
    const uint64_t bytes = number_of(size);
    return list_of(without_interpreter([&] { return database->split_times(bytes); }),
                   [](int64_t time) { return owned(PyLong_FromLongLong(time)); });
}

template <Object (*function)(PyObject*)>
PyObject* guarded(PyObject* /*module*/, PyObject* argument) noexcept {
    try {
        return function(argument).release();
    } catch (const PythonError&) {
        return nullptr;
    } catch (const std::bad_alloc&) {
        return PyErr_NoMemory();
    } catch (const std::exception& error) {
        return PyErr_Format(error_type, "%s", error.what());
    }
}

PyMethodDef methods[] = {{"open", guarded<open_traces>, METH_VARARGS, nullptr},
                         {"tables", guarded<list_tables>, METH_O, nullptr},
                         {"schema", guarded<make_schema>, METH_VARARGS, nullptr},
                         {"stream", guarded<make_stream>, METH_VARARGS, nullptr},
                         {"warnings", guarded<list_warnings>, METH_O, nullptr},
                         {"damage", guarded<list_damage>, METH_O, nullptr},
                         {"hosts", guarded<list_hosts>, METH_O, nullptr},
                         {"recorded_events", guarded<list_recorded_events>, METH_O, nullptr},
                         {"split_times", guarded<split_times>, METH_VARARGS, nullptr},
                         {}};

PyModuleDef definition{
    PyModuleDef_HEAD_INIT, "furrow._tables", nullptr, -1, methods, nullptr, nullptr, nullptr, nullptr};

}  // namespace
}  // namespace furrow::python

PyMODINIT_FUNC PyInit__tables() {  // NOLINT(bugprone-reserved-identifier): Python looks for this name
    using namespace furrow::python;
    Object errors(PyImport_ImportModule("furrow._errors"));
    error_type = errors ? PyObject_GetAttrString(errors.get(), "Error") : nullptr;
    return error_type != nullptr ? PyModule_Create(&definition) : nullptr;
}
