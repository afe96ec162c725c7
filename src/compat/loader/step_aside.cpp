// LTTng's own tools need symbols that are private to LTTng's libraries. If one of them has been given ours,
// through LD_LIBRARY_PATH, this starts it again without that folder.
//
// A constructor would be too late: the loader gives up when it relocates the executable. It relocates
// libraries before that, and calls the resolvers of their indirect functions as it does. Only libc's plainest
// functions work then.

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <string_view>

/// The loader's: it points to the number of arguments, which they and the environment follow.
extern "C" void* __libc_stack_end;

namespace {

constexpr std::string_view lttng_tools[] = {"/lttng", "/lttng-sessiond", "/lttng-consumerd", "/lttng-relayd",
                                            "/lttng-crash"};
constexpr std::string_view search_variable = "LD_LIBRARY_PATH=";
constexpr std::string_view own_folder = "/lib/furrow/lttng/lib";

/// Returns whether the list had such a folder.
bool remove_own_folders(char* list) noexcept {
    char* kept = list;
    bool has_removed = false;
    for (char* next = list; *next != '\0';) {
        const std::string_view folder(next, std::strcspn(next, ":"));
        const size_t size = folder.size() + (next[folder.size()] == ':' ? 1 : 0);
        const bool is_own = folder.ends_with(own_folder);
        if (!is_own) kept = static_cast<char*>(std::memmove(kept, next, size)) + size;
        has_removed = has_removed || is_own;
        next += size;
    }
    // An empty entry would mean the current folder.
    if (has_removed) *(kept != list && kept[-1] == ':' ? kept - 1 : kept) = '\0';
    return has_removed;
}

void nothing() noexcept {}

}  // namespace

extern "C" [[gnu::visibility("hidden")]] void (*furrow_step_aside())() {
    char program[PATH_MAX] = {};
    const std::string_view path(
        program, std::max<ssize_t>(readlink("/proc/self/exe", program, sizeof program - 1), 0));
    if (std::ranges::none_of(lttng_tools, [&](std::string_view tool) { return path.ends_with(tool); }))
        return nothing;
    char** const arguments = static_cast<char**>(__libc_stack_end) + 1;
    char** const environment = arguments + *static_cast<long*>(__libc_stack_end) + 1;
    for (char** entry = environment; *entry != nullptr; ++entry) {
        if (std::string_view(*entry).starts_with(search_variable) &&
            remove_own_folders(*entry + search_variable.size()))
            execve(program, arguments, environment);
    }
    return nothing;
}

extern "C" [[gnu::visibility("hidden"), gnu::ifunc("furrow_step_aside")]] void furrow_stepped_aside();

/// The call keeps the relocation, and puts it after those that the resolver needs.
[[gnu::constructor]] static void keep_resolver() noexcept { furrow_stepped_aside(); }
