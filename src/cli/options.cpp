#include "cli/options.hpp"

#include <CLI/CLI.hpp>

#include <cstdio>
#include <map>

#include "cli/invocation.hpp"
#include "os/error.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"

namespace furrow::cli {

struct Options::Parser {
    CLI::App app;
    /// Filled here, as CLI11 fills a list of operands only if it may also split "[a,b]" into two.
    std::vector<std::string>* operand_list = nullptr;
    bool takes_command_line = false;
    /// The options whose value may be left out, and whether it may be in the next word.
    std::map<const CLI::Option*, bool> may_be_bare;
    std::map<std::string, std::string> refusals;

    Parser(const std::string& command, const std::string& description)
        : app(description, command.empty() ? invocation.program : invocation.program + " " + command) {}

    const CLI::Option* find(const std::string& name) const { return app.get_option_no_throw(name); }

    [[noreturn]] void refuse(const std::string& name) const {
        if (const auto refusal = refusals.find(name); refusal != refusals.end())
            throw UsageError(name + " is not supported: " + refusal->second);
        std::vector<std::string> known;
        for (const CLI::Option* option : app.get_options()) {
            for (const std::string& long_name : option->get_lnames()) known.push_back("--" + long_name);
        }
        const std::string hint = text::suggestion(name, known);
        throw UsageError("unknown option " + text::in_quotes(name) +
                         (hint.empty() ? "; see '" + app.get_name() + " --help'" : hint));
    }

    /// Rewrites one word of options as getopt reads it, with each value in a word of its own, and returns
    /// whether the next word is a value. CLI11 would give `--name=` the next word, and read `--flag=x`.
    bool split_options(const std::string& word, std::vector<std::string>& words) const {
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

    /// The options, then "--", then the operands.
    std::vector<std::string> sort(Arguments arguments) const {
        std::vector<std::string> words;
        std::vector<std::string> operands;
        auto next = arguments.begin();
        while (next != arguments.end()) {
            const bool is_option = next->size() > 1 && next->front() == '-';
            if (!is_option && takes_command_line) break;
            const std::string& word = *next++;
            if (word == "--") break;
            if (!is_option) {
                operands.push_back(word);
            } else if (split_options(word, words)) {
                const auto bare = may_be_bare.find(find(words.back()));
                if (bare != may_be_bare.end() &&
                    (!bare->second || next == arguments.end() || next->starts_with('-'))) {
                    words.emplace_back();
                    continue;
                }
                if (next == arguments.end()) throw UsageError(words.back() + " needs a value");
                words.push_back(*next++);
            }
        }
        operands.insert(operands.end(), next, arguments.end());
        if (operand_list != nullptr) {
            *operand_list = operands;
        } else if (!operands.empty()) {
            words.emplace_back("--");
            words.insert(words.end(), operands.begin(), operands.end());
        }
        return words;
    }
};

Options::Options(const std::string& command, const std::string& description, const std::string& examples)
    : parser_(std::make_unique<Parser>(command, description)) {
    if (!examples.empty()) parser_->app.footer("Examples:\n" + examples);
    parser_->app.get_formatter()->column_width(32);
    parser_->app.set_help_flag("-h,--help", "Show this help");
}

Options::~Options() = default;

void Options::flag(const std::string& names, bool& target, const std::string& help) {
    parser_->app.add_flag_callback(
        names, [&target] { target = true; }, help);
}

void Options::value(const std::string& names, const std::string& value, std::optional<std::string>& target,
                    const std::string& help) {
    const auto store = [&target](const CLI::results_t& results) {
        target = results.back();
        return true;
    };
    parser_->app.add_option(names, store, help)->type_name(value)->take_last();
}

void Options::repeated(const std::string& names, const std::string& value, std::vector<std::string>& target,
                       const std::string& help) {
    const auto store = [&target](const CLI::results_t& results) {
        target = results;
        return true;
    };
    parser_->app.add_option(names, store, help)->type_name(value)->take_all();
}

void Options::optional_value(const std::string& names, const std::string& value,
                             std::optional<std::string>& target, const std::string& help) {
    this->value(names, "[" + value + "]", target, help);
    parser_->may_be_bare[parser_->app.get_options().back()] = true;
}

void Options::attached_value(const std::string& names, const std::string& value,
                             std::optional<std::string>& target, const std::string& help) {
    this->value(names, "[=" + value + "]", target, help);
    parser_->may_be_bare[parser_->app.get_options().back()] = false;
}

void Options::refuse(const std::string& names, const std::string& reason) {
    for (const std::string& name : CLI::detail::split(names, ',')) parser_->refusals[name] = reason;
}

void Options::operand(const std::string& name, std::optional<std::string>& target, const std::string& help) {
    value(name, "", target, help);
}

void Options::operands(const std::string& name, std::vector<std::string>& target, const std::string& help) {
    repeated(name, "", target, help);
    parser_->app.get_option(name)->expected(0, CLI::detail::expected_max_vector_size);
    parser_->operand_list = &target;
}

void Options::command_line(const std::string& name, std::vector<std::string>& target,
                           const std::string& help) {
    operands(name, target, help);
    parser_->takes_command_line = true;
}

void Options::parse(Arguments arguments) {
    std::vector<std::string> words = parser_->sort(arguments);
    std::reverse(words.begin(), words.end());
    try {
        parser_->app.parse(words);
    } catch (const CLI::CallForHelp&) {
        std::fputs(parser_->app.help().c_str(), stdout);
        throw HelpShown{};
    } catch (const CLI::ExtrasError&) {
        throw UsageError("unexpected argument " + text::in_quotes(parser_->app.remaining().back()) +
                         "; see '" + parser_->app.get_name() + " --help'");
    } catch (const CLI::ParseError& error) {
        throw UsageError(error.what());
    }
}

size_t choice(std::string_view option, const std::optional<std::string>& value,
              const std::vector<std::string>& words) {
    if (!value) return 0;
    const auto found = std::find(words.begin(), words.end(), *value);
    if (found != words.end()) return static_cast<size_t>(found - words.begin());
    throw UsageError(std::string(option) + ": " + text::in_quotes(*value) + " is not one of " +
                     CLI::detail::join(words, ", "));
}

}  // namespace furrow::cli
