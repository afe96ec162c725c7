#pragma once

#include <string>
#include <vector>

#include "ctf/reader/parallel_reader.hpp"

// Every format prints an event the same way: its class is compiled once into a Plan, in which all that does
// not depend on the event, such as names, braces and colours, has been joined into literals.
namespace furrow::view {

class Plan {
public:
    enum class Action : uint8_t {
        none,
        /// The event's time, in nanoseconds.
        time,
        unsigned_decimal,
        signed_decimal,
        in_base,
        boolean,
        short_real,
        json_real,
        c_string,
        terminal_string,
        json_string,
        csv_string,
        spaced_bytes,
        packed_bytes,
        /// The labels that apply to the value. The parts are one for each mapping, then the ones of
        /// LabelPart.
        labels,
        /// The parts are those of ArrayPart.
        array,
        /// With each index just before its element.
        numbered_array,
        /// The parts are one for each option, then one for an optional that is empty.
        choice,
        /// What the one part prints, as a cell of CSV.
        csv_cell,
        /// What the one part prints. See add_contexts().
        remembered,
        /// See add_variable().
        variable,
    };
    enum LabelPart : uint8_t { before_labels, between_labels, after_labels, no_labels };
    enum ArrayPart : uint8_t { element, before_first, between_elements };

    Plan() : steps_(1) {}
    explicit Plan(std::string_view text) : Plan() { add(text); }

    void add(std::string_view text);
    /// `node` is reached through structures from the field that the plan is run on.
    void add(Action action, const ctf::Node* node, std::vector<Plan> parts = {});
    /// Adds a plan that shows only the packet's context and the common one. Those seldom change from one
    /// event to the next, so its text is used again until they do.
    void add_contexts(const ctf::EventLayout& layout, Plan part);
    /// Adds whatever `text` holds when an event is printed.
    void add_variable(const ctf::EventLayout& layout, const std::string& text);
    /// Whether the nodes added from now on are in the packet's context.
    void set_in_packet(bool is_in_packet) { is_in_packet_ = is_in_packet; }

    void print(const ctf::Event& event, io::ByteBuffer& output) const;

private:
    static constexpr size_t short_text = 32;

    /// A step that needs no more than its own members. Most are, and they are tested for in this order.
    enum class Quick : uint8_t {
        unsigned_decimal,
        signed_decimal,
        string,
        short_real,
        remembered,
        none,
        other
    };

    struct Step {
        /// What comes before the value: its size, and its start padded so that it can be copied in one move.
        size_t size = 0;
        char head[short_text] = {};
        Action action = Action::none;
        Quick quick = Quick::none;
        /// Copies of the node's members.
        uint8_t spare_bits = 0;
        uint32_t slot = 0;
        uint64_t offset = 0;
        bool is_in_packet = false;
        const ctf::Node* node = nullptr;
        std::string text;
        std::vector<Plan> parts;
        const std::string* variable = nullptr;

        [[gnu::always_inline]] char* write_text(char* out) const {
            const size_t count = size;
            os::copy_32(out, head);
            if (count > short_text) [[unlikely]]
                std::memcpy(out, text.data(), count);
            return out + count;
        }
    };

    /// The latest text of the `remembered` step, and what it was made from.
    struct Memory {
        /// The common context's first field, if it has any, and its size in bytes.
        const ctf::Node* first = nullptr;
        size_t size = 0;
        const ctf::StreamFile* file = nullptr;
        uint64_t packet_offset = 0;
        // Each with io::ByteBuffer::slack more bytes.
        std::string context = {};
        std::string text = {};
        size_t text_size = 0;
    };

    /// What the remembered text may take without a look at the buffer's capacity.
    static constexpr size_t usual_memory = 256;

    static Quick quick_form_of(Action action, const ctf::Node* node);
    bool remembers(const ctf::Event& event) const;
    void memorize(const Step& step, const ctf::Event& event) const;
    void run(const ctf::Event& event, const uint64_t* frame, uintptr_t origin, uint64_t shift,
             io::ByteBuffer& output) const;
    char* run_step(const Step& step, const ctf::Event& event, const ctf::Field& field, io::ByteBuffer& output,
                   char* out) const;
    static void run_compound(const Step& step, const ctf::Event& event, const ctf::Field& field,
                             io::ByteBuffer& output);

    /// The last step has only text, and no action.
    std::vector<Step> steps_;
    /// An upper bound on the bytes that its literals and numbers take.
    size_t bound_ = 0;
    bool is_in_packet_ = false;
    /// print() changes this cache, so each thread needs its own plans.
    mutable Memory memory_;
};

/// A way to print events. Its methods are called on several threads at once.
class LineFormat {
public:
    virtual ~LineFormat() = default;
    /// What comes before the first event.
    virtual std::string heading() const { return {}; }
    virtual Plan plan(const ctf::TraceClass& trace, const ctf::EventLayout& layout) const = 0;
};

/// On cache lines of its own, as each thread has one.
class alignas(128) LinePrinter final : public ctf::EventConsumer {
public:
    explicit LinePrinter(const LineFormat& format) : format_(format) {}

    void consume(const ctf::Event& event, io::ByteBuffer& output) override;

private:
    void turn_to(const ctf::Event& event, io::ByteBuffer& output);

    const LineFormat& format_;
    ctf::PerClass<Plan> plans_;
    /// That of the latest event's class.
    uint64_t serial_ = 0;
    const Plan* plan_ = nullptr;
};

}  // namespace furrow::view
