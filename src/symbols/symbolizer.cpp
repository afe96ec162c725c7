#include "symbols/symbolizer.hpp"

#include <fmt/core.h>

#include "os/error.hpp"
#include "symbols/names.hpp"
#include "symbols/rust_names.hpp"
#include "text/printable.hpp"

namespace furrow::symbols {
namespace {

StoredAnswers::Answer truth(bool holds) { return {.number = holds ? 1U : 0U}; }

}  // namespace

std::string advise_on_debug_packages(const std::vector<std::string>& paths) {
    std::string names;
    std::string words;
    for (const std::string& path : paths) {
        names += (names.empty()            ? ""
                  : &path == &paths.back() ? " and "
                                           : ", ") +
                 std::string(base_name(path));
        words += " " + text::shell_word(path);
    }
    return fmt::format(
        "{} {} stripped; on Debian, add the archive debian-debug to apt's sources and "
        "install what 'find-dbgsym-packages{}' (of debian-goodies) names, or give debug files with --symbols",
        names, paths.size() == 1 ? "is" : "are", words);
}

bool Symbolizer::ByPlace::operator()(const Frame& left, const Frame& right) const {
    const auto key = [](const Frame& frame) {
        return std::tuple<uint32_t, uint64_t, bool, Author, const std::string&, const std::string&,
                          const std::string&>(frame.line, frame.line == 0 ? frame.address : 0,
                                              frame.is_inlined, frame.author, frame.function, frame.file,
                                              frame.binary);
    };
    return key(left) < key(right);
}

Symbolizer::Symbolizer(const SearchOptions& options)
    : search_(options),
      allocators_(options.allocators),
      has_given_files_(!options.symbols.empty() || !options.sysroot.empty()) {}

void Symbolizer::use_answers(const std::vector<std::pair<std::string, std::string>>& files) {
    for (const auto& [name, bytes] : files) {
        try {
            stored_.decode(bytes);
        } catch (const Error& error) {
            throw Error(text::printable(name) + ": the stored symbols cannot be read: " + error.what());
        }
    }
}

std::string Symbolizer::encode_answers() {
    using Kind = Problem::Kind;
    for (const auto& [key, message] : problems_) {
        if (key.first != Kind::unmapped && key.first != Kind::missing && key.first != Kind::stale)
            stored_.problems[key.second][static_cast<uint8_t>(key.first)] = message;
    }
    return stored_.empty() ? "" : stored_.encode();
}

Symbolizer::Answer Symbolizer::adopt(Answer stored, const Location& location) {
    for (const Frame*& frame : stored.frames) {
        Frame own = *frame;
        own.address = stored.number;
        own.author =
            author_of(own, location.module != nullptr && location.module->serves_system_program, allocators_);
        frame = &*frames_.insert(std::move(own)).first;
        for (const auto& [number, message] : stored_.problems[frame->binary]) {
            const auto kind = static_cast<Problem::Kind>(number);
            // As in note_problem().
            const bool is_own = frame->author == Author::user;
            if (kind == Problem::Kind::unverified || kind == Problem::Kind::incomplete ||
                (kind == Problem::Kind::no_lines && is_own) ||
                (kind == Problem::Kind::stripped && is_own && frame->function.empty()))
                problems_.try_emplace({kind, frame->binary}, message);
        }
    }
    return stored;
}

template <typename LookUp>
Symbolizer::Answer Symbolizer::ask(Question question, std::initializer_list<Location> locations,
                                   const LookUp& look_up) {
    const Location& first = *locations.begin();
    if ((stored_.empty() && !keeps_answers_) || (first.module != nullptr && !first.module->function.empty()))
        return look_up();
    const auto files = [&] {
        const Binary* const binary = aim(first).binary;
        return binary != nullptr ? binary->files : FileSearch::Found();
    };
    if (const Answer* stored = stored_.find(question, locations);
        stored != nullptr && !(has_given_files_ && files().with_debug_info != nullptr))
        return adopt(*stored, first);
    Answer answer = look_up();
    if (!answer.frames.empty()) answer.number = latest_address_;
    if (keeps_answers_ && (files().with_symbols != nullptr || aim(first).symbol != nullptr))
        stored_.add(question, locations, answer);
    return answer;
}

Symbolizer::Binary Symbolizer::read(FileSearch::Found files) {
    const auto [entry, is_new] =
        contents_.try_emplace({files.binary, files.with_symbols, files.with_debug_info});
    Contents& contents = entry->second;
    if (is_new && files.binary != nullptr) {
        std::vector<Symbol> symbols = files.with_symbols->read_symbols();
        const auto add = [&](const std::vector<Symbol>& more) {
            symbols.insert(symbols.end(), more.begin(), more.end());
        };
        if (files.binary != files.with_symbols) add(files.binary->read_symbols());
        try {
            if (!files.with_symbols->has_all_symbols()) add(files.binary->read_packed_symbols());
        } catch (const Error& error) {
            contents.damage = std::string(error.what()) + "; names are missing";
        }
        contents.symbols = SymbolTable(std::move(symbols));
    }
    return {std::move(files), &contents};
}

Symbolizer::Target Symbolizer::aim(const Location& location, uint64_t back) {
    const Module* const module = location.module;
    Target target{nullptr, location.address, nullptr};
    if (module != nullptr) {
        const auto [entry, is_new] = binaries_.try_emplace(module);
        Binary& binary = *(target.binary = &entry->second);
        if (is_new) binary = read(search_.find(*module));
        const ElfFile* const file = binary.files.with_symbols;
        if (file != nullptr || module->is_position_independent)
            target.address = location.offset + (file != nullptr ? file->first_address() : 0);
    } else if (const ElfFile* const file = search_.find_by_address(location.address)) {
        const auto [entry, is_new] = unmapped_binaries_.try_emplace(file);
        if (is_new) entry->second = read({file, file, file->has_debug_info() ? file : nullptr});
        target.binary = &entry->second;
    }
    target.address -= back;
    if (target.binary != nullptr) target.symbol = target.binary->contents->symbols.find(target.address);
    // The output of nm does not name its binary, so it is taken to describe the executable.
    if (module == nullptr || module->is_executable) {
        for (const SymbolTable& listing : search_.listings()) {
            if (target.symbol == nullptr) target.symbol = listing.find(target.address);
        }
    }
    return target;
}

DebugInfo* Symbolizer::debug_info_of(const Target& target) {
    Binary* const binary = target.binary;
    if (binary == nullptr || !binary->files.with_debug_info) return nullptr;
    Contents& contents = *binary->contents;
    if (!contents.debug_info)
        contents.debug_info = std::make_unique<DebugInfo>(binary->files, search_, contents.symbols);
    return contents.debug_info.get();
}

const Frame& Symbolizer::make_frame(const Location& location, const Target& target, const SourcePlace& place,
                                    uint64_t address, bool is_inlined) {
    Frame frame{.file = place.file, .line = place.line, .address = address, .is_inlined = is_inlined};
    // DWARF has only the bare name of a static function or a lambda, where the symbol has the whole.
    const bool uses_symbol = !is_inlined && !place.is_linkage_name && target.symbol != nullptr &&
                             target.symbol->is_code &&
                             (place.function.empty() || target.symbol->name.starts_with("_Z") ||
                              target.symbol->name.starts_with("_R"));
    const std::string_view stored_name = uses_symbol ? target.symbol->name : place.function;
    frame.function = demangle(stored_name);
    frame.is_rust = demangle_rust(stored_name).has_value();
    if (location.module != nullptr) frame.binary = location.module->path;
    frame.author =
        author_of(frame, location.module != nullptr && location.module->serves_system_program, allocators_);
    note_problem(location, target, frame);
    latest_address_ = address;
    return *frames_.insert(std::move(frame)).first;
}

void Symbolizer::note_problem(const Location& location, const Target& target, const Frame& frame) {
    using Kind = Problem::Kind;
    const auto note = [&](Kind kind, const auto& describe) {
        const auto [entry, is_new] = problems_.try_emplace({kind, frame.binary});
        if (is_new) entry->second = describe();
    };
    if (location.module == nullptr) {
        if (!frame.function.empty()) return;
        return note(Kind::unmapped, [] {
            return "the trace does not say which binary some addresses are in; record lttng_ust_statedump:* "
                   "and lttng_ust_lib:* with the vpid context, or give the program's symbols with --symbols";
        });
    }
    const FileSearch::Found& files = target.binary->files;
    const std::string& path = frame.binary;
    const Contents& contents = *target.binary->contents;
    if (!files.doubt.empty()) note(Kind::unverified, [&] { return files.doubt; });
    if (contents.debug_info && !contents.debug_info->shortfall().empty())
        note(Kind::incomplete, [&] { return contents.debug_info->shortfall(); });
    if (!contents.damage.empty()) {
        note(Kind::incomplete, [&] { return contents.damage; });
    } else if (!files.with_symbols && !files.refusal.empty()) {
        note(Kind::stale, [&] { return files.refusal; });
    } else if (!files.with_symbols && frame.function.empty() && !path.starts_with('[')) {
        note(Kind::missing, [&] {
            return path +
                   " is missing or unreadable, so its addresses have no names; give a copy with --symbols, "
                   "or the traced machine's files with --sysroot";
        });
    } else if (frame.author != Author::user || !files.with_symbols || files.with_debug_info) {
        return;
    } else if (files.with_symbols->has_all_symbols()) {
        note(Kind::no_lines, [&] { return path + " has no line numbers; build it with -g"; });
    } else if (frame.function.empty()) {
        note(Kind::stripped, [&] {
            return is_packaged(path) ? advise_on_debug_packages({path})
                                     : path + " is stripped; give its debug file with --symbols";
        });
    }
}

Frames Symbolizer::frames(const Location& location, uint64_t back, bool wants_lines) {
    if (const Frame* frame = whole_function(location)) return {frame};
    const Target target = aim(location, back);
    std::vector<SourcePlace> places;
    if (DebugInfo* info = wants_lines ? debug_info_of(target) : nullptr)
        places = info->places_at(target.address);
    if (places.empty()) places.emplace_back();
    Frames result;
    for (const SourcePlace& place : places)
        result.push_back(
            &make_frame(location, target, place, target.address + back, &place != &places.back()));
    return result;
}

Frames Symbolizer::frames_of_call(const Location& location) {
    const auto look_up = [&]() -> Answer {
        return {
            frames(location, 1, location.module == nullptr || !is_runtime_library(location.module->path))};
    };
    return ask(Question::frames_of_call, {location}, look_up).frames;
}

const Frame* Symbolizer::whole_function(const Location& location) {
    const Module* const module = location.module;
    if (module == nullptr || module->function.empty()) return nullptr;
    return &*frames_
                 .insert({.function = module->function,
                          .binary = module->path,
                          .author = module->path.empty() ? Author::runtime : Author::user})
                 .first;
}

const Frame& Symbolizer::function_around(const Location& location) {
    const auto look_up = [&]() -> Answer {
        if (const Frame* frame = whole_function(location)) return {{frame}};
        const Target target = aim(location, 1);
        const ElfFile* file = target.binary != nullptr ? target.binary->files.binary : nullptr;
        const bool is_named = target.symbol != nullptr && target.symbol->is_code;
        return {{&make_frame(location, target, {},
                             is_named          ? target.symbol->address
                             : file != nullptr ? file->start_of_function(target.address)
                                               : target.address,
                             false)}};
    };
    return *ask(Question::function_around, {location}, look_up).frames[0];
}

bool Symbolizer::has_lines(const Location& location) {
    const auto look_up = [&]() -> Answer {
        const Module* const module = location.module;
        if (module != nullptr && !module->function.empty()) return {};
        const auto known = binaries_.find(module);
        const Binary* binary = known != binaries_.end() ? &known->second : aim(location).binary;
        return truth(binary != nullptr && binary->files.with_debug_info != nullptr &&
                     (module == nullptr || !is_runtime_library(module->path)));
    };
    return ask(Question::has_lines, {location}, look_up).number != 0;
}

Frames Symbolizer::frames_at(const Location& location) {
    const auto look_up = [&]() -> Answer { return {frames(location, 0, true)}; };
    return ask(Question::frames_at, {location}, look_up).frames;
}

const Frame& Symbolizer::function_at(const Location& location) {
    const auto look_up = [&]() -> Answer {
        const Target target = aim(location);
        DebugInfo* const info = debug_info_of(target);
        SourcePlace place =
            info == nullptr ? SourcePlace() : info->function_at(target.address).value_or(SourcePlace());
        const bool is_named = target.symbol != nullptr && target.symbol->is_code;
        // Callers know malloc(), where glibc's DWARF has __GI___libc_malloc.
        if (is_named && place.function.starts_with("__") &&
            target.symbol->name.find_first_not_of('_') < place.function.find_first_not_of('_'))
            place.function = target.symbol->name;
        return {{&make_frame(location, target, place, is_named ? target.symbol->address : target.address,
                             false)}};
    };
    return *ask(Question::function_at, {location}, look_up).frames[0];
}

std::string Symbolizer::symbol_at(const Location& location) {
    const auto look_up = [&]() -> Answer {
        const Symbol* const symbol = aim(location).symbol;
        return {.text = std::string(symbol != nullptr && symbol->is_code ? symbol->name : "")};
    };
    return ask(Question::symbol_at, {location}, look_up).text;
}

std::string Symbolizer::variable_at(const Location& location) {
    const auto look_up = [&]() -> Answer {
        const Target target = aim(location);
        if (target.symbol == nullptr || target.symbol->is_code) return {};
        const uint64_t offset = target.address - target.symbol->address;
        return {.text = demangle(target.symbol->name) + (offset == 0 ? "" : fmt::format("+{:#x}", offset))};
    };
    return ask(Question::variable_at, {location}, look_up).text;
}

std::optional<uint64_t> Symbolizer::offset_in_function(const Location& location) {
    const auto look_up = [&]() -> Answer {
        const Target target = aim(location);
        if (target.symbol == nullptr || !target.symbol->is_code) return {};
        return {.number = target.address - target.symbol->address + 1};
    };
    const uint64_t number = ask(Question::offset_in_function, {location}, look_up).number;
    return number != 0 ? std::optional(number - 1) : std::nullopt;
}

bool Symbolizer::is_never_inlined_in_itself(const Location& location) {
    const auto look_up = [&]() -> Answer {
        const Target target = aim(location);
        DebugInfo* const info = debug_info_of(target);
        return truth(info != nullptr && info->is_never_inlined_in_itself(target.address));
    };
    return ask(Question::is_never_inlined_in_itself, {location}, look_up).number != 0;
}

std::string Symbolizer::name_in_debug_info(const Location& function) {
    const Target target = aim(function);
    DebugInfo* const info = debug_info_of(target);
    return info != nullptr ? std::string(info->function_at(target.address).value_or(SourcePlace()).function)
                           : "";
}

bool Symbolizer::is_call_outside(const Location& call, const Location& inlined) {
    const auto look_up = [&]() -> Answer {
        const std::string name = name_in_debug_info(inlined);
        const Target target = aim(call);
        DebugInfo* const info = debug_info_of(target);
        return truth(info != nullptr && !name.empty() && info->is_call_outside(target.address, name));
    };
    return ask(Question::is_call_outside, {call, inlined}, look_up).number != 0;
}

bool Symbolizer::is_inlined_outside(const Location& host, const Location& outer, const Location& inner) {
    const auto look_up = [&]() -> Answer {
        const std::string names[] = {name_in_debug_info(outer), name_in_debug_info(inner)};
        const Target target = aim(host);
        DebugInfo* const info = debug_info_of(target);
        return truth(info != nullptr && !names[0].empty() && !names[1].empty() &&
                     info->is_inlined_outside(target.address, names[0], names[1]));
    };
    return ask(Question::is_inlined_outside, {host, outer, inner}, look_up).number != 0;
}

std::vector<Problem> Symbolizer::problems() const {
    std::vector<Problem> problems;
    problems.reserve(problems_.size());
    for (const auto& [key, message] : problems_) problems.push_back({key.first, key.second, message});
    if (frames_.empty()) return problems;
    for (const std::filesystem::path& path : search_.unused_files()) {
        problems.push_back({Problem::Kind::unused, path,
                            path.string() +
                                " is not used: neither its build id nor its name is that of a binary "
                                "with addresses in this report"});
    }
    return problems;
}

}  // namespace furrow::symbols
