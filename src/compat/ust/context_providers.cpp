// Context providers. Both sonames have these two functions, with different structures, and in a process that
// has both libraries the first gets all the calls.

#include "compat/ust/draft.hpp"
#include "compat/ust/soname0.hpp"
#include "compat/ust/soname1.hpp"

using namespace furrow::compat;

namespace {

constexpr std::string_view prefix = "$app.";

/// The newer structure starts with its size, and the older with a pointer, whose low half is hardly so small.
bool is_newer(const void* provider) noexcept {
    uint32_t start = 0;
    std::memcpy(&start, provider, sizeof start);
    return start >= offsetof(soname1::ContextProvider, own) && start <= 256;
}

const char* name_of(const void* provider) noexcept {
    return is_newer(provider) ? static_cast<const soname1::ContextProvider*>(provider)->name
                              : static_cast<const soname0::ContextProvider*>(provider)->name;
}

furrow_context_value read_older(void* provider, const char* name) {
    soname0::Field field{};
    field.name = name;
    ContextValue value;
    static_cast<soname0::ContextProvider*>(provider)->get_value(&field, &value);
    return value.converted();
}

furrow_context_value read_newer(void* provider, const char* name) {
    const soname1::Field field{sizeof field, name, nullptr, 0};
    soname1::ContextName context{sizeof context, &field, name};
    soname1::ProbeContext probe{sizeof probe, nullptr};
    ContextValue value;
    static_cast<soname1::ContextProvider*>(provider)->get_value(&context, &probe, &value);
    return value.converted();
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

/// For the newer, a handle or null. For the older, 0 or a negative errno value.
intptr_t lttng_ust_context_provider_register(void* provider) {
    const char* name = name_of(provider);
    const int failure =
        !std::string_view(name).starts_with(prefix)
            ? EINVAL
            : furrow_adapter_register_contexts(name + prefix.size(),
                                               is_newer(provider) ? read_newer : read_older, provider);
    if (is_newer(provider)) return failure == 0 ? reinterpret_cast<intptr_t>(provider) : 0;
    return failure == EEXIST ? -EBUSY : -failure;
}

void lttng_ust_context_provider_unregister(void* provider) {
    if (provider != nullptr && std::string_view(name_of(provider)).starts_with(prefix))
        furrow_unregister_context(name_of(provider) + prefix.size());
}
}
#pragma GCC visibility pop
