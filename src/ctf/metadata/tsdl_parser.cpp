#include <fmt/core.h>

#include <algorithm>

#include "ctf/metadata/metadata.hpp"
#include "ctf/metadata/tsdl_binder.hpp"
#include "ctf/metadata/tsdl_types.hpp"
#include "text/printable.hpp"

namespace furrow::ctf {
namespace {

/// The content of a `trace`, `stream`, `event`, `clock` or `env` block.
struct Block {
    std::vector<std::pair<std::string, TsdlValue>> values;
    std::map<std::string, TsdlType> types;

    const TsdlValue* find(std::string_view name) const {
        const auto found = std::find_if(values.begin(), values.end(),
                                        [&](const auto& entry) { return entry.first == name; });
        return found == values.end() ? nullptr : &found->second;
    }

    const TsdlValue& require(std::string_view name) const {
        const TsdlValue* value = find(name);
        if (value == nullptr) throw Error("the block has no " + text::in_quotes(name));
        return *value;
    }

    uint64_t number(std::string_view name, uint64_t otherwise) const {
        const TsdlValue* value = find(name);
        return value == nullptr ? otherwise : value->to_unsigned(name);
    }

    std::optional<Uuid> uuid() const {
        const TsdlValue* value = find("uuid");
        if (value == nullptr) return std::nullopt;
        const std::optional<Uuid> uuid = parse_uuid(value->to_text("uuid"));
        if (!uuid) throw Error(text::in_quotes(value->text) + " is not a UUID");
        return uuid;
    }

    /// The type of a scope; its clock is merged into `clock`.
    std::optional<FieldClass> take(const std::string& name, std::string& clock) {
        const auto found = types.find(name);
        if (found == types.end()) return std::nullopt;
        merge_clock(clock, found->second.clock);
        return std::move(found->second.field);
    }
};

/// Blocks may refer to later ones, so the text is first cut into statements, which are then read by kind.
class TsdlParser {
public:
    explicit TsdlParser(std::string_view text)
        : text_(text), lexer_(text), builder_(Format::ctf_1_8, text.size()), types_(lexer_, builder_) {}

    Metadata parse() && {
        if (const size_t zero = text_.find('\0'); zero != std::string_view::npos) {
            result_.add_fault(fmt::format("line {}: there is a zero byte",
                                          1 + std::count(text_.data(), text_.data() + zero, '\n')));
        }
        split();
        read_each(Statement::environment, &TsdlParser::read_environment);
        read_each(Statement::clock, &TsdlParser::read_clock);
        read_each(Statement::declaration, &TsdlParser::read_declaration);
        read_each(Statement::trace, &TsdlParser::read_trace);
        if (!has_trace_) {
            if (result_.faults.empty()) result_.add_fault("there is no 'trace' block");
            return std::move(result_);
        }
        read_each(Statement::stream, &TsdlParser::read_stream);
        read_each(Statement::event, &TsdlParser::read_event);
        result_.trace = std::move(builder_.trace());
        return std::move(result_);
    }

private:
    enum class Statement : uint8_t { environment, clock, trace, stream, event, callsite, declaration };

    static Statement statement_of(std::string_view word) {
        constexpr std::string_view keywords[] = {"env", "clock", "trace", "stream", "event", "callsite"};
        return Statement(std::find(std::begin(keywords), std::end(keywords), word) - std::begin(keywords));
    }

    bool report(const Error& error) {
        return result_.add_fault(fmt::format("line {}: {}", lexer_.line(), error.what()));
    }

    void split() {
        for (size_t offset = 0; offset < text_.size();) {
            try {
                for (lexer_.seek(offset); !lexer_.at_end(); lexer_.advance()) {
                    offset = lexer_.offset();
                    skip_statement();
                }
                return;
            } catch (const Error& error) {
                if (!report(error)) return;
                // Tracers start each event's block on a line of its own.
                offset = text_.find("\nevent {", offset + 1);
            }
        }
    }

    /// Stops at the statement's semicolon.
    void skip_statement() {
        const size_t start = lexer_.offset();
        const Statement kind = statement_of(lexer_.token());
        for (size_t depth = 0, tokens = 1; depth > 0 || !lexer_.sees(";"); ++tokens) {
            check_tokens(tokens);
            if (lexer_.at_end()) lexer_.fail_expecting(depth > 0 ? "'}'" : "';'");
            const bool is_first = lexer_.offset() == start;
            const std::string_view token = lexer_.advance();
            if (token == "{") ++depth;
            if (token == "}" && depth-- == 0) throw Error("a '}' closes nothing");
            if (!is_first && token == "event" && lexer_.sees("{"))
                throw Error("the block before this one does not end");
            // Types that come before the trace's block already need its byte order.
            if (kind == Statement::trace && depth == 1 && token == "byte_order" && lexer_.take("=")) {
                types_.set_byte_order(lexer_.sees("le") || lexer_.sees("\"le\"") ? ByteOrder::little
                                                                                 : ByteOrder::big);
            }
        }
        builder_.declared().charge(1);
        statements_[kind].push_back(start);
    }

    void read_each(Statement kind, void (TsdlParser::*read)()) {
        for (const size_t offset : statements_[kind]) {
            try {
                lexer_.seek(offset);
                (this->*read)();
            } catch (const Error& error) {
                if (!report(error)) return;
            }
        }
    }

    /// Leaves the lexer at the block's start, which is the place of any fault in its meaning.
    Block block(bool allows_repeats = false) {
        const TsdlTypeParser::NameScope scope(types_);
        const size_t start = lexer_.offset();
        Block content;
        std::set<std::string> seen;
        lexer_.advance();
        lexer_.expect("{");
        while (!lexer_.take("}")) {
            if (types_.take_declaration()) continue;
            std::string name = lexer_.dotted_name();
            if (!allows_repeats) note_attribute(seen, name);
            if (lexer_.take(":=")) {
                content.types[name] = types_.type();
            } else {
                lexer_.expect("=");
                content.values.emplace_back(std::move(name), lexer_.value());
            }
            lexer_.expect(";");
        }
        if (!lexer_.sees(";")) lexer_.fail_expecting("';'");
        lexer_.seek(start);
        return content;
    }

    void read_declaration() {
        if (!types_.take_declaration()) lexer_.fail_expecting("a block or the declaration of a type");
    }

    void read_environment() {
        for (const auto& [name, value] : block(true).values) {
            builder_.declared().charge(1);
            auto& entry = builder_.trace().environment.emplace_back(EnvironmentEntry{name, value.text});
            if (value.type == TsdlValue::Type::number)
                entry.value = int64_t(value.is_negative ? 0 - value.magnitude : value.magnitude);
        }
    }

    void read_clock() {
        const Block content = block();
        ClockClass clock{.name = content.require("name").to_text("name"),
                         .uuid = content.uuid(),
                         .origin_is_unix_epoch = false};
        clock.frequency = content.number("freq", clock.frequency);
        clock.precision = content.number("precision", 0);
        clock.offset_cycles = content.number("offset", 0);
        if (const auto* value = content.find("offset_s")) clock.offset_seconds = value->to_signed("offset_s");
        if (const auto* value = content.find("description"))
            clock.description = value->to_text("description");
        if (const auto* value = content.find("absolute"))
            clock.origin_is_unix_epoch = value->to_boolean("absolute");
        // LTTng's offset is from the epoch, though its metadata does not say so.
        if (builder_.trace().environment_text("tracer_name").value_or("").starts_with("lttng"))
            clock.origin_is_unix_epoch = true;
        builder_.add_clock(std::move(clock));
    }

    void read_trace() {
        if (has_trace_) throw Error("there are two 'trace' blocks");
        Block content = block();
        const uint64_t major = content.require("major").to_unsigned("major");
        const uint64_t minor = content.require("minor").to_unsigned("minor");
        if (major != 1 || minor != 8)
            throw Error(fmt::format("the trace is of CTF {}.{}, not of 1.8", major, minor));
        const std::string& order = content.require("byte_order").to_text("byte_order");
        if (order != "le" && order != "be" && order != "network")
            throw Error("a trace's byte order must be le, be or network");
        builder_.trace().uuid = content.uuid();
        std::string clock;
        declared_trace_.packet_header = content.take("packet.header", clock);
        builder_.set_packet_header(bind_tsdl_scope(roots_of(declared_trace_), Scope::packet_header));
        has_trace_ = true;
    }

    /// For timestamps that are mapped to no clock.
    std::string implied_clock() {
        const std::vector<ClockClass>& clocks = builder_.trace().clocks;
        if (clocks.size() > 1) throw Error("a timestamp must be mapped to one of the clocks");
        if (clocks.empty()) builder_.add_clock({.name = "default", .origin_is_unix_epoch = false});
        return clocks.front().name;
    }

    void read_stream() {
        Block content = block();
        StreamClass stream{.id = content.number("id", 0)};
        if (content.find("id") == nullptr && statements_[Statement::stream].size() > 1) {
            throw Error("each of several stream classes needs an 'id'");
        }
        StreamClass declared{.packet_context = content.take("packet.context", stream.clock),
                             .event_header = content.take("event.header", stream.clock),
                             .common_context = content.take("event.context", stream.clock)};
        const Roots roots = roots_of(declared_trace_, &declared);
        stream.packet_context = bind_tsdl_scope(roots, Scope::packet_context);
        stream.event_header = bind_tsdl_scope(roots, Scope::event_header);
        stream.common_context = bind_tsdl_scope(roots, Scope::common_context);
        if (stream.clock.empty() && holds_timestamps(stream)) stream.clock = implied_clock();
        const uint64_t id = stream.id;
        builder_.add_stream(std::move(stream));
        declared_streams_[id] = std::move(declared);
    }

    void read_event() {
        Block content = block();
        const std::vector<StreamClass>& streams = builder_.trace().streams;
        if (streams.empty() && statements_[Statement::stream].empty()) builder_.add_stream({});
        if (content.find("stream_id") == nullptr && streams.size() != 1)
            throw Error("the event class needs a 'stream_id'");
        StreamClass& stream =
            builder_.stream(content.number("stream_id", streams.empty() ? 0 : streams.front().id));

        EventClass event{.id = content.number("id", 0), .name = content.require("name").to_text("name")};
        if (const auto* value = content.find("loglevel"))
            event.log_level = int64_t(value->to_unsigned("loglevel"));
        if (const auto* value = content.find("model.emf.uri"))
            event.emf_uri = value->to_text("model.emf.uri");
        const EventClass declared{.specific_context = content.take("context", stream.clock),
                                  .payload = content.take("fields", stream.clock)};
        const Roots roots = roots_of(declared_trace_, &declared_streams_[stream.id], &declared);
        event.specific_context = bind_tsdl_scope(roots, Scope::specific_context);
        event.payload = bind_tsdl_scope(roots, Scope::payload);
        builder_.add_event(stream.id, std::move(event));
    }

    std::string_view text_;
    TsdlLexer lexer_;
    TraceBuilder builder_;
    TsdlTypeParser types_;
    Metadata result_;
    /// Where each starts.
    std::map<Statement, std::vector<size_t>> statements_;
    bool has_trace_ = false;
    // The scopes in TSDL's own terms, in which later paths are looked up.
    TraceClass declared_trace_;
    std::map<uint64_t, StreamClass> declared_streams_;
};

}  // namespace

Metadata parse_tsdl(std::string_view text) { return TsdlParser(text).parse(); }

}  // namespace furrow::ctf
