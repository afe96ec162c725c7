#include "cli/options.hpp"

#include <CLI/CLI.hpp>

#include <filesystem>
#include <map>

#include "cli/invocation.hpp"
#include "os/error.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"

namespace furrow::cli {

namespace {

constexpr size_t help_width = 80;
constexpr size_t help_column = 30;

/// Unless `text` has lines of its own.
std::string wrapped(std::string text, size_t width) {
    if (text.find('\n') != std::string::npos) return text;
    for (size_t start = 0, end = 0; text.size() - start > width; start = end + 1) {
        end = text.rfind(' ', start + width);
        if (end == std::string::npos || end < start) break;
        text[end] = '\n';
    }
    return text;
}

std::string long_name(const std::string& names) { return names.substr(names.rfind(',') + 1); }

/// Leaves out the lists of excluded options, which would crowd the help.
class HelpFormatter : public CLI::Formatter {
public:
    std::string make_option_opts(const CLI::Option* option) const override {
        const std::string text = Formatter::make_option_opts(option);
        return text.substr(0, text.find(" Excludes:"));
    }
};

Words folders_here() {
    Words names;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(".", ignored)) {
        if (entry.is_directory(ignored)) names.push_back(entry.path().filename());
    }
    return names;
}

/// By the word that stands for a value in the help.
Completion::Fallback fallback_for(const std::string& value) {
    for (const char* word : {"DIR", "FILE", "PATH", "TRACE"}) {
        if (value.find(word) != std::string::npos) return Completion::Fallback::files;
    }
    return value.starts_with("PROGRAM") ? Completion::Fallback::programs : Completion::Fallback::nothing;
}

}  // namespace

struct Options::Parser {
    enum class Value { needed, optional, attached };

    struct Details {
        std::string value_word;
        Completer completer = {};
        Value value = Value::needed;
    };

    /// A command line in the order that CLI11 needs.
    struct Sorted {
        /// Each value is in a word of its own.
        Words options = {};
        Words operands = {};
        /// The last word is this option, whose value may still come.
        const CLI::Option* open_option = nullptr;
        bool has_separator = false;
    };

    CLI::App app;
    Help help;
    std::map<const CLI::Option*, Details> details;
    const CLI::Option* operand = nullptr;
    /// Filled here, as CLI11 fills a list of operands only if it may also split "[a,b]" into two.
    Words* operand_list = nullptr;
    bool takes_command_line = false;
    bool is_completing = false;
    std::map<std::string, std::string> refusals;

    Parser(const std::string& command, const std::string& description, const std::string& examples)
        : app(wrapped(description, help_width),
              command.empty() ? invocation.program : invocation.program + " " + command),
          help{description, {}, examples} {}

    CLI::Option* add(const std::string& names, const std::string& value, const std::string& text,
                     const CLI::callback_t& store, Completer completer) {
        CLI::Option* option = app.add_option(names, store, wrapped(text, help_width - help_column));
        const bool is_operand = !names.starts_with('-');
        if (is_operand) operand = option;
        details[option] = {is_operand ? names : value, std::move(completer)};
        help.entries.push_back({is_operand ? "" : names, details[option].value_word, text});
        return option->type_name(value);
    }

    const CLI::Option* find(const std::string& name) const { return app.get_option_no_throw(name); }

    Words long_names() const {
        Words names;
        for (const CLI::Option* option : app.get_options()) {
            for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
        }
        return names;
    }

    [[noreturn]] void refuse(const std::string& name) const {
        if (const auto refusal = refusals.find(name); refusal != refusals.end())
            throw UsageError(name + " is not supported: " + refusal->second);
        const std::string hint = text::suggestion(name, long_names());
        throw UsageError("unknown option " + text::in_quotes(name) +
                         (hint.empty() ? "; see '" + app.get_name() + " --help'" : hint));
    }

    /// Rewrites one word of options as getopt reads it, with each value in a word of its own, and returns
    /// whether the next word is a value. CLI11 would give `--name=` the next word, and read `--flag=x`.
    bool split_options(const std::string& word, Words& words) const {
        const bool is_long = word.starts_with("--");
        for (size_t at = 1; at < word.size(); ++at) {
            const size_t end = is_long ? std::min(word.find('='), word.size()) : at + 1;
            const std::string name = is_long ? word.substr(0, end) : std::string{'-', word[at]};
            const CLI::Option* option = find(name);
            if (option == nullptr) refuse(name);
            words.push_back(name);
            if (option->get_items_expected_max() > 0) {
                if (end == word.size()) return true;
                words.push_back(word.substr(is_long ? end + 1 : end));
                return false;
            }
            if (is_long && end < word.size()) throw UsageError(name + " takes no value");
            if (is_long) break;
        }
        return false;
    }

    Sorted sort(Arguments arguments) const {
        Sorted sorted;
        auto next = arguments.begin();
        while (next != arguments.end() && !sorted.has_separator) {
            const bool is_option = next->size() > 1 && next->front() == '-';
            if (!is_option && takes_command_line) break;
            const std::string& word = *next++;
            sorted.has_separator = word == "--";
            if (!is_option) {
                sorted.operands.push_back(word);
            } else if (!sorted.has_separator && split_options(word, sorted.options)) {
                const CLI::Option* option = find(sorted.options.back());
                const Value value = details.at(option).value;
                if (next == arguments.end() && value == Value::needed) sorted.open_option = option;
                const bool is_bare = next == arguments.end() || value == Value::attached ||
                                     (value == Value::optional && next->starts_with('-'));
                sorted.options.push_back(is_bare ? "" : *next++);
            }
        }
        sorted.operands.insert(sorted.operands.end(), next, arguments.end());
        return sorted;
    }

    void store(const Sorted& sorted) {
        Words words = sorted.options;
        if (operand_list != nullptr) {
            *operand_list = sorted.operands;
        } else if (!sorted.operands.empty()) {
            words.emplace_back("--");
            words.insert(words.end(), sorted.operands.begin(), sorted.operands.end());
        }
        std::reverse(words.begin(), words.end());
        try {
            app.parse(words);
        } catch (const CLI::CallForHelp&) {
            help.text = app.help();
            throw Help(help);
        } catch (const CLI::ExtrasError&) {
            throw UsageError("unexpected argument " + text::in_quotes(app.remaining().back()) + "; see '" +
                             app.get_name() + " --help'");
        } catch (const CLI::ExcludesError& error) {
            throw UsageError(CLI::detail::find_and_replace(error.what(), " excludes ", " and ") +
                             " exclude each other");
        } catch (const CLI::ParseError& error) {
            throw UsageError(error.what());
        }
    }

    Completion values_of(const CLI::Option* option, const std::string& partial,
                         const std::string& lead = "") const {
        const auto found = details.find(option);
        if (found == details.end()) return {};
        Completion completion = Completion::from(found->second.completer, partial, lead);
        completion.fallback = fallback_for(found->second.value_word);
        // Words such as a report's kind must not hide the folders that start like them.
        if (completion.fallback == Completion::Fallback::files && !partial.empty() &&
            !completion.candidates.empty())
            std::ranges::move(Completion::from(folders_here, partial).candidates,
                              std::back_inserter(completion.candidates));
        return completion;
    }

    Completion complete(Sorted typed, const std::string& partial) {
        if (typed.open_option != nullptr) typed.options.resize(typed.options.size() - 2);
        is_completing = true;
        store(typed);
        if (typed.open_option != nullptr) return values_of(typed.open_option, partial);
        if (takes_command_line && !typed.operands.empty()) return {.fallback = Completion::Fallback::files};
        const bool takes_operand = operand_list != nullptr || (operand != nullptr && typed.operands.empty());
        if (typed.has_separator || (takes_operand && !partial.starts_with('-')))
            return values_of(operand, partial);
        if (const size_t equals = partial.find('='); equals != std::string::npos)
            return values_of(find(partial.substr(0, equals)), partial.substr(equals + 1),
                             partial.substr(0, equals + 1));
        return Completion::from([this] { return long_names(); }, partial);
    }
};

Options::Options(const std::string& command, const std::string& description, const std::string& examples)
    : parser_(std::make_unique<Parser>(command, description, examples)) {
    parser_->app.footer("Examples:\n" + examples);
    parser_->app.formatter(std::make_shared<HelpFormatter>());
    parser_->app.get_formatter()->column_width(help_column);
    parser_->app.set_help_flag("-h,--help", "Show this help");
}

Options::~Options() = default;

void Options::flag(const std::string& names, bool& target, const std::string& help) {
    parser_->app.add_flag_callback(
        names, [&target] { target = true; }, wrapped(help, help_width - help_column));
    parser_->help.entries.push_back({names, "", help});
}

void Options::value(const std::string& names, const std::string& value, std::optional<std::string>& target,
                    const std::string& help, Completer completer) {
    const auto store = [&target](const CLI::results_t& results) {
        target = results.back();
        return true;
    };
    parser_->add(names, value, help, store, std::move(completer))->take_last();
}

void Options::repeated(const std::string& names, const std::string& value, Words& target,
                       const std::string& help, Completer completer) {
    const auto store = [&target](const CLI::results_t& results) {
        target = results;
        return true;
    };
    parser_->add(names, value, help, store, std::move(completer))->take_all();
}

void Options::choice(const std::string& names, const std::string& value, std::optional<size_t>& target,
                     const Words& words, const std::string& help) {
    const auto store = [this, &target, names, words](const CLI::results_t& results) {
        if (parser_->app.get_help_ptr()->empty())
            target = cli::choice(long_name(names), results.back(), words);
        return true;
    };
    parser_->add(names, value, help, store, [words] { return words; })->take_last();
}

void Options::number(const std::string& names, const std::string& value, std::optional<uint64_t>& target,
                     NumberParser parse, const std::string& help) {
    const auto store = [this, &target, names, parse = std::move(parse)](const CLI::results_t& results) {
        if (parser_->app.get_help_ptr()->empty() && !parser_->is_completing)
            target = parse(results.back(), long_name(names));
        return true;
    };
    parser_->add(names, value, help, store, {})->take_last();
}

void Options::exclude(const std::string& name, const Words& others) {
    for (const std::string& other : others) parser_->app.get_option(name)->excludes(other);
}

void Options::optional_value(const std::string& names, const std::string& value,
                             std::optional<std::string>& target, const std::string& help) {
    this->value(names, "[" + value + "]", target, help);
    parser_->details[parser_->app.get_options().back()].value = Parser::Value::optional;
}

void Options::attached_value(const std::string& names, const std::string& value,
                             std::optional<std::string>& target, const std::string& help,
                             Completer completer) {
    this->value(names, "[=" + value + "]", target, help, std::move(completer));
    parser_->details[parser_->app.get_options().back()].value = Parser::Value::attached;
}

void Options::refuse(const std::string& names, const std::string& reason) {
    for (const std::string& name : CLI::detail::split(names, ',')) parser_->refusals[name] = reason;
}

void Options::operand(const std::string& name, std::optional<std::string>& target, const std::string& help,
                      Completer completer) {
    value(name, "", target, help, std::move(completer));
}

void Options::operands(const std::string& name, Words& target, const std::string& help, Completer completer) {
    repeated(name, "", target, help, std::move(completer));
    parser_->app.get_option(name)->expected(0, CLI::detail::expected_max_vector_size);
    parser_->help.entries.back().value += "...";
    parser_->operand_list = &target;
}

void Options::command_line(const std::string& name, Words& target, const std::string& help,
                           Completer own_commands) {
    operands(name, target, help, std::move(own_commands));
    parser_->takes_command_line = true;
}

void Options::parse(Arguments arguments) {
    if (const auto partial = arguments.empty() ? std::nullopt : partial_word(arguments.back())) {
        const Parser::Sorted typed = parser_->sort(arguments.first(arguments.size() - 1));
        const bool has_own_commands =
            parser_->takes_command_line && parser_->details[parser_->operand].completer;
        if (!has_own_commands || typed.operands.empty()) throw parser_->complete(typed, *partial);
    }
    const Parser::Sorted sorted = parser_->sort(arguments);
    if (sorted.open_option != nullptr) throw UsageError(sorted.options.end()[-2] + " needs a value");
    parser_->store(sorted);
}

size_t choice(std::string_view option, const std::optional<std::string>& value, const Words& words) {
    if (!value) return 0;
    if (const auto partial = partial_word(*value)) throw Completion::from([&] { return words; }, *partial);
    const auto found = std::find(words.begin(), words.end(), *value);
    if (found != words.end()) return static_cast<size_t>(found - words.begin());
    throw UsageError(std::string(option) + ": " + text::in_quotes(*value) + " is not one of " +
                     CLI::detail::join(words, ", "));
}

}  // namespace furrow::cli
