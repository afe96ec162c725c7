#include "patching/matching.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "filter/wildcard.hpp"
#include "patching/signatures.hpp"
#include "shm/blob.hpp"
#include "symbols/names.hpp"

namespace furrow::patching {
namespace {

using symbols::Symbol;

/// So that an event's name stays well below what readers take.
constexpr size_t longest_event_name = 200;

bool is_named(const ObjectFile& file, std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(
        starts, [&](std::string_view start) { return symbols::base_name(file.path()).starts_with(start); });
}

bool is_furrows(const ObjectFile& file) {
    return is_named(file, {"libfurrow.so", "libfurrow-", "liblttng-ust"});
}
bool is_loader(const ObjectFile& file) { return is_named(file, {"ld-linux", "ld-2."}); }
bool is_libc(const ObjectFile& file) {
    return file.soname() == "libc.so.6" || file.soname() == "libpthread.so.0";
}

/// Why a function must stay as it is, whatever its instructions; empty if it need not.
std::string_view obstacle_for(ObjectFile& file, const Symbol& function) {
    // The kernel, a signal handler or a runtime goes by their addresses, or they run without a usable stack.
    constexpr std::string_view delicate[] = {"__restore_rt",
                                             "__syscall_cancel_arch*",
                                             "*vfork",
                                             "clone",
                                             "__clone*",
                                             "*setcontext",
                                             "*swapcontext",
                                             "__start_context",
                                             "__morestack*",
                                             "__x86_*thunk*",
                                             "__llvm_retpoline*",
                                             "*SafeFetch*",
                                             "_Copy_*",
                                             "Builtins_*",
                                             "_Unwind_*",
                                             "*jump_fcontext",
                                             "*ontop_fcontext"};
    if (!file.obstacle().empty()) return file.obstacle();
    if (is_loader(file)) return "it is the dynamic loader";
    if (file.is_resolver(function.address))
        return "it is one of several variants that the loader chooses from";
    if (std::ranges::any_of(
            delicate, [&](std::string_view each) { return filter::matches_wildcard(each, function.name); }))
        return "it switches stacks, or other code relies on its addresses";
    return file.image().may_be_frameless(function.address) ? "" : "it is not called like a function";
}

/// These have symbols, but nobody means them.
bool is_no_function(std::string_view symbol) {
    return symbol.find(".cold") != symbol.npos || symbol == "_start" ||
           symbol.starts_with("__x86.get_pc_thunk");
}

/// The start-up code that compilers add to every file.
bool is_boilerplate(std::string_view symbol) {
    constexpr std::string_view names[] = {"_init",
                                          "_fini",
                                          "frame_dummy",
                                          "register_tm_clones",
                                          "deregister_tm_clones",
                                          "__do_global_dtors_aux"};
    return std::ranges::count(names, symbol) != 0;
}

Findings::Search search_for(std::string_view option, const FunctionPattern& pattern) {
    return {std::string(option), pattern.text(), pattern.function(), pattern.library()};
}

Findings::Search search_for(const ProbePattern& pattern) { return {"--probe", pattern.name, pattern.name}; }

template <typename Visit>
void for_each_pattern(const Selection& selection, Visit visit) {
    for (const FunctionPattern& pattern : selection.calls) visit("--call", pattern, 0);
    for (const FunctionPattern& pattern : selection.under) visit("--under", pattern, shm::hooks::under);
    for (const FunctionPattern& pattern : selection.except) visit("--except", pattern, shm::hooks::excepted);
}

class FunctionMatcher {
public:
    FunctionMatcher(ObjectFile& file, const Selection& selection, Findings& findings)
        : file_(file), selection_(selection), findings_(findings) {}

    void add_to(Wishes& wishes) {
        for_each_pattern(selection_,
                         [&](std::string_view option, const FunctionPattern& pattern, uint8_t marks) {
                             if (pattern.looks_in(file_.path(), file_.soname()))
                                 search(search_for(option, pattern), marks);
                         });
        for (const auto& [address, match] : matches_) {
            if (match.marks != 0 && selection_.has_instrumented) wishes.marks[address] = match.marks;
            if (!selection_.calls.empty()) add_entry(match, wishes);
        }
    }

private:
    struct Match {
        size_t index = 0;
        uint8_t marks = 0;
    };

    void search(const Findings::Search& search, uint8_t marks) {
        const std::span<const Symbol> functions = file_.functions();
        for (size_t index = names_.size(); index < functions.size(); ++index)
            names_.push_back(symbols::demangle(functions[index].name));
        const bool is_exact = search.name.find('*') == std::string::npos;
        for (size_t index = 0; index < functions.size(); ++index) {
            const Symbol& function = functions[index];
            const std::string_view name = names_[index];
            const bool is_meant = std::ranges::any_of(
                std::array{function.name, name, symbols::bare_name(name)},
                [&](std::string_view each) { return filter::matches_wildcard(search.name, each); });
            if (!is_meant || is_no_function(function.name) || (!is_exact && is_boilerplate(function.name)))
                continue;
            findings_.note_match(search);
            Match& match = matches_.try_emplace(function.address, Match{index}).first->second;
            match.marks |= marks;
            // Of aliases, the public one: malloc before __libc_malloc.
            if (function.name.find_first_not_of('_') < functions[match.index].name.find_first_not_of('_'))
                match.index = index;
        }
        if (findings_.has_match(search)) return;
        std::vector<std::string> plain;
        plain.reserve(names_.size());
        for (const std::string& name : names_)
            plain.emplace_back(search.name.find('(') != name.npos ? name : symbols::bare_name(name));
        findings_.note_miss(search, plain);
    }

    void add_entry(const Match& match, Wishes& wishes) {
        const Symbol& function = file_.functions()[match.index];
        const std::string& name = names_[match.index];
        if (const std::string_view reason = obstacle_for(file_, function); !reason.empty())
            return findings_.note_omission(file_.path(), {name, reason});
        const bool is_part = function.name.find(".part.") != std::string_view::npos;
        Hook hook{.address = function.address,
                  .marks = static_cast<uint8_t>(match.marks | (is_part ? shm::hooks::split_part : 0)),
                  .function = function.address,
                  .function_size = function.size,
                  .name = static_cast<uint32_t>(shm::checksum(name))};
        if (selection_.records_arguments && (match.marks & shm::hooks::excepted) == 0)
            add_captures(function, name, hook);
        wishes.points.push_back({std::move(hook), name});
    }

    void add_captures(const Symbol& function, std::string_view name, Hook& hook) {
        if (file_.debug_files().with_debug_info == nullptr)
            return findings_.note(fmt::format(
                "--arguments: {} has no DWARF; build it with -g, or install its debug file", file_.path()));
        if (!signatures_) signatures_.emplace(file_);
        std::optional<Signatures::Signature> signature = signatures_->of(function);
        if (!signature) return;
        const std::string plain(symbols::bare_name(name).substr(0, longest_event_name));
        if (!signature->arguments.empty())
            hook.arguments = std::make_shared<Capture>(
                Capture{"furrow_arguments:" + plain, std::move(signature->arguments)});
        if (signature->result)
            hook.result =
                std::make_shared<Capture>(Capture{"furrow_return:" + plain, {{"value", *signature->result}}});
    }

    ObjectFile& file_;
    const Selection& selection_;
    Findings& findings_;
    /// Demangled, for each of the file's functions.
    std::vector<std::string> names_;
    std::map<uint64_t, Match> matches_;
    std::optional<Signatures> signatures_;
};

void add_probe(ObjectFile& file, const Probe& probe, const ProbePattern& pattern, Findings& findings,
               Wishes& wishes) {
    if (!file.obstacle().empty()) return findings.note_omission(file.path(), {probe.name, file.obstacle()});
    Capture capture{probe.name, {}};
    const std::vector<std::optional<Operand>> operands = operands_of(probe, file, pattern.types);
    for (size_t number = 0; number < operands.size(); ++number) {
        const std::optional<Operand>& operand = operands[number];
        if (operand) {
            capture.fields.push_back({fmt::format("arg{}", number), *operand});
        } else {
            findings.note(fmt::format("{} is recorded without arg{}, which cannot be read as {}", probe.name,
                                      number, probe.arguments[number]));
        }
    }
    wishes.points.push_back({{.address = probe.address,
                              .kind = Kind::probe,
                              .arguments = std::make_shared<Capture>(std::move(capture))},
                             probe.name,
                             probe.semaphore});
}

void add_probes(ObjectFile& file, const Selection& selection, Findings& findings, Wishes& wishes) {
    std::vector<std::string> names;
    std::set<uint64_t> added;
    for (const Probe& probe : probes_of(file)) {
        names.push_back(probe.name);
        const ProbePattern* chosen = nullptr;
        for (const ProbePattern& pattern : selection.probes) {
            if (!filter::matches_wildcard(pattern.name, probe.name)) continue;
            findings.note_match(search_for(pattern));
            if (chosen == nullptr || !pattern.types.empty()) chosen = &pattern;
        }
        // A note stays when the linker drops its function, with an address of 0 or that of the copy which it
        // keeps.
        if (chosen != nullptr && file.image().is_code(probe.address) && added.insert(probe.address).second)
            add_probe(file, probe, *chosen, findings, wishes);
    }
    for (const ProbePattern& pattern : selection.probes) findings.note_miss(search_for(pattern), names);
}

/// The functions that tell of new libraries, of allocations, and of calls that have ended without a return.
void add_witnesses(ObjectFile& file, const Selection& selection, Wishes& wishes) {
    std::set<uint64_t> added;
    const auto add = [&](Kind kind, const std::string& name) {
        const uint64_t address = file.obstacle().empty() ? file.address_of(name) : 0;
        if (address != 0 && added.insert(address).second)
            wishes.points.push_back({{.address = address, .kind = kind, .function = address}, name});
    };
    if (is_loader(file)) add(Kind::loader, "_dl_debug_state");
    if (selection.detours_allocator && !is_loader(file)) {
        for (const std::string_view name : shm::hooks::detoured_functions) {
            if (!file.exports_named(name).empty()) add(Kind::detour, std::string(name));
        }
    }
    if (!selection.has_calls()) return;
    for (const char* name : {"__cxa_begin_catch", "__rust_panic_cleanup"}) add(Kind::caught, name);
    if (!is_libc(file)) return;
    for (const char* name : {"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"})
        add(Kind::long_jump, name);
}

}  // namespace

void announce_searches(const Selection& selection, Findings& findings) {
    for_each_pattern(selection, [&](std::string_view option, const FunctionPattern& pattern,
                                    uint8_t /*marks*/) { findings.add_search(search_for(option, pattern)); });
    for (const ProbePattern& pattern : selection.probes) findings.add_search(search_for(pattern));
}

bool takes_hooks(ObjectFile& file, const Symbol& function) {
    return !is_furrows(file) && obstacle_for(file, function).empty();
}

Wishes wishes_for(ObjectFile& file, const Selection& selection, Findings& findings) {
    Wishes wishes;
    if (is_furrows(file)) return wishes;
    findings.note_file(file.path());
    if (file.soname().empty() && !file.debug_files().with_symbols->has_all_symbols())
        findings.note_stripped(file.path());
    wishes.common_marks = serves_runtime(file.path()) ? shm::hooks::in_runtime : 0;
    wishes.spares_instrumented = selection.has_instrumented;
    // First, so that a call which one of them ends does so before its own begins.
    add_witnesses(file, selection, wishes);
    FunctionMatcher(file, selection, findings).add_to(wishes);
    if (!selection.probes.empty()) add_probes(file, selection, findings, wishes);
    return wishes;
}

std::vector<Probe> probes_of(ObjectFile& file) {
    return parse_probe_notes(file.elf().section(".note.stapsdt"),
                             file.elf().address_of_section(".stapsdt.base"));
}

std::vector<std::optional<Operand>> operands_of(const Probe& probe, const ObjectFile& file,
                                                std::span<const std::optional<Operand::Type>> types) {
    const std::vector<std::optional<Operand::Type>> usual = usual_types(probe.name);
    std::vector<std::optional<Operand>> operands;
    for (size_t number = 0; number < std::min<size_t>(probe.arguments.size(), shm::hooks::max_operands);
         ++number) {
        std::optional<Operand>& operand = operands.emplace_back(parse_probe_argument(
            probe.arguments[number], [&](std::string_view symbol) { return file.address_of(symbol); }));
        if (!operand) continue;
        if (number < usual.size()) operand->type = usual[number].value_or(operand->type);
        const Operand::Type type =
            number < types.size() ? types[number].value_or(operand->type) : operand->type;
        if (type != Operand::real || operand->size >= sizeof(float)) operand->type = type;
    }
    return operands;
}

}  // namespace furrow::patching
