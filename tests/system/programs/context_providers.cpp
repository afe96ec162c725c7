// A library that registers a context provider of each soname's shape. LTTng installs no header for the newer.
#include <cstdlib>
#include <cstring>

#include "compat/ust/soname0.hpp"
#include "compat/ust/soname1.hpp"

using namespace furrow::compat;

extern "C" intptr_t lttng_ust_context_provider_register(void* provider);
extern "C" void lttng_ust_context_provider_unregister(void* provider);

namespace {

struct Value {
    enum : uint32_t { none, int64 = 4, string = 11 } tag;
    union {
        int64_t number;
        const char* text;
    };
};

void read_older(soname0::Field* field, void* value) {
    static_cast<Value*>(value)->tag = Value::string;
    static_cast<Value*>(value)->text = field->name;
}

void read_newer(soname1::ContextName* context, soname1::ProbeContext* /*probe*/, void* value) {
    static_cast<Value*>(value)->tag =
        std::strcmp(context->name, "$app.newer:known") == 0 ? Value::int64 : Value::none;
    static_cast<Value*>(value)->number = -42;
}

soname0::ContextProvider older{"$app.older", nullptr, nullptr, read_older};
soname1::ContextProvider newer{sizeof newer, "$app.newer", nullptr, nullptr, read_newer, nullptr};

[[gnu::constructor]] void load() {
    if (lttng_ust_context_provider_register(&older) != 0 ||
        lttng_ust_context_provider_register(&older) >= 0 ||
        lttng_ust_context_provider_register(&newer) == 0 || lttng_ust_context_provider_register(&newer) != 0)
        std::abort();
}

[[gnu::destructor]] void unload() {
    lttng_ust_context_provider_unregister(&older);
    lttng_ust_context_provider_unregister(&newer);
}

}  // namespace
