#include "patching/area.hpp"

#include <furrow/detail/abi.h>

#include "patching/trampoline_frames.hpp"

namespace furrow::patching {
namespace {

namespace hooks = shm::hooks;

/// That of the events of -finstrument-functions.
constexpr int function_level = 12;

template <typename Pointee>
const Pointee* pointer_to(uint64_t address) {
    return reinterpret_cast<const Pointee*>(address);
}

furrow_field describe(const Operand& operand, uint64_t name) {
    if (operand.type == Operand::string)
        return {pointer_to<char>(name), FURROW_SHAPE_STRING, 0, 0, 0, nullptr};
    const int flags = operand.type == Operand::signed_integer ? FURROW_FIELD_SIGNED
                      : operand.type == Operand::real         ? FURROW_FIELD_REAL
                      : operand.type == Operand::pointer      ? FURROW_FIELD_HEXADECIMAL
                                                              : 0;
    return {
        pointer_to<char>(name), FURROW_SHAPE_NUMBER, operand.size, static_cast<uint16_t>(flags), 0, nullptr};
}

/// Writes the Sites and all that they point to.
class SiteWriter {
public:
    SiteWriter(Assembler& area, uint64_t bias) : area_(area), bias_(bias) {}

    void write(const Trampolines::HookCall& call) {
        const Hook& hook = *call.hook;
        const hooks::Site site{bias_ + hook.address,
                               bias_ + hook.function,
                               hook.function_size,
                               hook.name,
                               hook.kind,
                               hook.marks,
                               0,
                               write_operands(hook.arguments.get()),
                               write_operands(hook.result.get())};
        area_.align(alignof(hooks::Site));
        const uint64_t address = area_.add(site);
        constexpr uint64_t distance_offset = 3;
        area_.set(call.return_address + distance_offset, Assembler::distance(call.return_address, address));
        write_description(hook.arguments.get(), hook.kind, address + offsetof(hooks::Site, arguments));
        write_description(hook.result.get(), hook.kind, address + offsetof(hooks::Site, result));
    }

    size_t event_count() const { return events_.size(); }

    /// Adds the events, whose addresses go to the table at `list`.
    void write_events(uint64_t list) {
        for (const auto& [capture, description] : events_) {
            const uint64_t event = area_.add_bytes(std::string(sizeof(furrow_event), '\0'));
            area_.set(event + offsetof(furrow_event, description), description);
            area_.set(capture + offsetof(hooks::Capture, event), event);
            area_.set(std::exchange(list, list + sizeof event), event);
        }
    }

private:
    hooks::Capture write_operands(const Capture* capture) {
        if (capture == nullptr) return {};
        std::vector<Operand> operands;
        for (const Capture::Field& field : capture->fields) {
            Operand& operand = operands.emplace_back(field.operand);
            if (operand.is_linked_address) operand.number += static_cast<int64_t>(bias_);
        }
        return {0, area_.add_table(operands), operands.size()};
    }

    void write_description(const Capture* capture, Kind kind, uint64_t place) {
        if (capture == nullptr || capture->event.empty()) return;
        std::vector<furrow_field> fields;
        for (const auto& [name, operand] : capture->fields)
            fields.push_back(describe(operand, area_.add_text(name)));
        fields.emplace_back();
        // Its padding counts towards the area's key.
        furrow_description description;
        std::memset(&description, 0, sizeof description);
        description.size = sizeof description;
        description.name = pointer_to<char>(area_.add_text(capture->event));
        description.fields = pointer_to<furrow_field>(area_.add_table(fields));
        if (kind != Kind::probe) description.level = pointer_to<int>(area_.add(function_level));
        area_.align(alignof(furrow_description));
        events_.emplace_back(place, area_.add(description));
    }

    Assembler& area_;
    uint64_t bias_;
    /// The addresses of each event's Capture and description.
    std::vector<std::pair<uint64_t, uint64_t>> events_;
};

}  // namespace

Area build_area(const ObjectPlan& plan, const std::map<uint64_t, uint8_t>& marks,
                const Placement& placement) {
    Assembler area(placement.address);
    hooks::AreaHeader header{
        .hook = placement.hook, .object_start = placement.object.start, .object_end = placement.object.end};
    area.add(header);
    Trampolines trampolines = write_trampolines(area, plan.patches, placement.bias,
                                                placement.address + offsetof(hooks::AreaHeader, hook));
    SiteWriter sites(area, placement.bias);
    for (const Trampolines::HookCall& call : trampolines.hook_calls) sites.write(call);

    std::vector<hooks::MarkedAddress> marked;
    marked.reserve(marks.size());
    for (const auto& [address, bits] : marks) marked.push_back({placement.bias + address, bits});
    header.marked = {area.add_table(marked), marked.size()};

    std::vector<hooks::Change>& semaphores = trampolines.changes.emplace_back();
    for (const uint64_t address : plan.semaphores)
        semaphores.push_back(
            {.address = placement.bias + address, .size = 2, .is_code = false, .after = {1}});
    std::vector<hooks::Change> changes;
    for (const std::vector<hooks::Change>& each : trampolines.changes)
        changes.insert(changes.end(), each.begin(), each.end());
    header.changes = {area.add_table(changes), changes.size()};

    header.events = {area.add_table(std::vector<uint64_t>(sites.event_count())), sites.event_count()};
    write_unwind_tables(area, trampolines, header);
    area.align(page_size);
    header.size = area.bytes().size();
    sites.write_events(header.events.address);
    header.detours = {area.here(), trampolines.detours.size()};
    for (const auto& [hook, continuation] : trampolines.detours) {
        const uint64_t detour =
            area.add(hooks::Detour{continuation, placement.bias + hook->function, continuation});
        area.set(continuation - sizeof(int32_t), Assembler::distance(continuation, detour));
    }
    area.align(page_size);
    area.set(placement.address, header);
    return {header, std::move(area.bytes()), std::move(trampolines.changes), std::move(trampolines.copies)};
}

}  // namespace furrow::patching
