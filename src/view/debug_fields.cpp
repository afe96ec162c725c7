#include "view/debug_fields.hpp"

#include <fmt/core.h>

#include "io/formatting.hpp"
#include "symbols/names.hpp"

namespace furrow::view {
namespace {

constexpr std::string_view field_names[] = {"bin", "func", "src", "inlined"};

/// What a tracepoint's macro expands to.
bool is_tracers_own(const symbols::Frame* frame) {
    const std::string_view name = frame->function;
    return frame->is_inlined &&
           (name.starts_with("lttng_ust_tracepoint_cb_") || name.starts_with("__tracepoint_cb_") ||
            frame->file.find("/furrow/detail/") != std::string::npos);
}

}  // namespace

DebugFields::DebugFields(const Options& options, Format format, const TextStyle& style,
                         const ctf::Catalog& catalog)
    : has_full_paths_(options.has_full_paths), format_(format), style_(style), symbolizer_(options.search) {
    symbolizer_.use_answers(catalog.stored_symbols());
}

std::string DebugFields::path(const std::string& whole) const {
    return has_full_paths_ ? whole : std::string(symbols::base_name(whole));
}

DebugFields::Values DebugFields::look_up(const symbols::Location& location, bool is_return_address) {
    const uint64_t back = is_return_address ? 1 : 0;
    symbols::Frames frames =
        symbolizer_.frames_at({location.module, location.offset - back, location.address - back});
    std::erase_if(frames, is_tracers_own);
    const auto source = [&](const symbols::Frame& frame) {
        return frame.file.empty() ? "" : fmt::format("{}:{}", path(frame.file), frame.line);
    };
    Values values;
    auto& [binary, function, line, inlined] = values;
    if (const symbols::Module* module = location.module) {
        binary = module->is_position_independent
                     ? fmt::format("{}+{:#x}", path(module->path), location.offset)
                     : fmt::format("{}@{:#x}", path(module->path), location.address);
    }
    function = frames.back()->function;
    const std::optional<uint64_t> offset =
        symbolizer_.offset_in_function({location.module, location.offset - back, location.address - back});
    if (offset && !function.empty())
        function += *offset + back == 0 ? "+0" : fmt::format("+{:#x}", *offset + back);
    line = source(*frames.back());
    frames.pop_back();
    for (const symbols::Frame* frame : frames)
        inlined += fmt::format("{}{} at {}", inlined.empty() ? "" : "; ", frame->function, source(*frame));
    return values;
}

std::string DebugFields::format_values(const Values& values) const {
    const auto label = [&](std::string_view name) {
        return fmt::format("{}{}{} = ", style_.has_colour ? "\033[36m" : "", name, style_.reset());
    };
    std::string text;
    for (size_t index = 0; index < values.size(); ++index) {
        const std::string& value = values[index];
        if (format_ == Format::csv) {
            text += "," + (value.empty() ? "" : io::csv_string(value));
        } else if (index + 1 == values.size() && value.empty()) {
            break;
        } else if (format_ == Format::json) {
            text +=
                fmt::format("{}\"{}\":{}", index == 0 ? "" : ",", field_names[index], io::json_string(value));
        } else {
            text += fmt::format("{}{}{}{}{}", index == 0 ? "" : ", ",
                                style_.names.context ? label(field_names[index]) : "", style_.bold(),
                                io::c_string(value, style_.is_for_terminal), style_.reset());
        }
    }
    if (format_ == Format::text)
        return ", " + (style_.names.context ? label("debug_info") : "") + "{ " + text + " }";
    return format_ == Format::json ? ",\"debug_info\":{" + text + "}" : text;
}

void DebugFields::describe(const ctf::Event& event, const analysis::Binding& binding,
                           analysis::Process& process) {
    // The events of a function have its own address, as a field and as the context.
    const bool is_call =
        binding.role == analysis::Role::function_entry || binding.role == analysis::Role::function_exit;
    const ctf::Node* const field =
        is_call && binding.address != nullptr ? binding.address : binding.instruction;
    if (field == nullptr) {
        has_met_none_ = true;
        text_ = format_ == Format::csv ? format_values({}) : "";
        return;
    }
    const symbols::Location location = process.addresses.locate(event.field(*field).bits());
    has_met_address_ = true;
    has_met_module_ |= location.module != nullptr;
    const uint64_t place = location.module != nullptr ? location.offset : location.address;
    const auto [entry, is_new] =
        texts_.try_emplace({reinterpret_cast<uintptr_t>(location.module), 2 * place + (is_call ? 0 : 1)});
    if (is_new) entry.value() = format_values(look_up(location, !is_call && place > 0));
    text_ = entry->second;
}

std::vector<std::string> DebugFields::warnings() const {
    std::vector<std::string> lines;
    if (has_met_none_ && !has_met_address_)
        lines.emplace_back("--debug-info needs the ip context; record with 'furrow record -t ip'");
    for (const symbols::Problem& problem : symbolizer_.problems()) {
        // The events of a state dump come from a library that it has yet to list.
        if (problem.kind != symbols::Problem::Kind::unmapped || !has_met_module_)
            lines.push_back(problem.message);
    }
    return lines;
}

}  // namespace furrow::view
