#include "patching/trampolines.hpp"

#include <algorithm>

namespace furrow::patching {
namespace {

using namespace std::string_view_literals;
using shm::hooks::Change;

constexpr std::string_view jump_opcode = "\xE9";
constexpr char trap_opcode = '\xCC';

std::string branch_opcode(unsigned condition) { return {'\x0F', static_cast<char>(0x80U | condition)}; }

/// Writes the trampoline of one region. Its members hold addresses as linked, unless they are the
/// assembler's.
class TrampolineWriter {
public:
    TrampolineWriter(Assembler& code, const RegionPatch& patch, uint64_t bias, uint64_t hook_pointer,
                     Trampolines& all)
        : code_(code),
          patch_(patch),
          bias_(bias),
          hook_pointer_(hook_pointer),
          all_(all),
          rows_(all.unwind_rows.emplace_back()),
          next_hook_(patch.hooks.begin()) {}

    void write() {
        code_.align(16, trap_opcode);
        for (auto each = patch_.moved.begin(); each != patch_.moved.end(); ++each) {
            write_instruction(*each);
            const bool is_next_moved = each + 1 != patch_.moved.end() && each[1].address == each->end();
            if (!each->goes_on() || each->is_call() || is_next_moved) continue;
            describe(each->end(), 0);
            code_.add_relative(jump_opcode, bias_ + each->end());
        }
        describe(0, 0);
        for (const auto& [end, target] : jumps_) {
            const auto copy = copies_.find(target);
            code_.set(end - 4,
                      Assembler::distance(end, copy != copies_.end() ? copy->second : bias_ + target));
        }
        for (const auto& [place, return_address] : pushes_) {
            code_.set(place - 4, Assembler::distance(place, code_.here()));
            code_.add(bias_ + return_address);
        }
        write_changes(all_.changes.emplace_back());
    }

private:
    void describe(uint64_t original, uint32_t stack_offset) {
        if (!rows_.empty() && rows_.back().address == code_.here()) rows_.pop_back();
        rows_.push_back({code_.here(), bias_ + original, stack_offset});
    }

    bool has_hook_at(const Instruction& instruction) const {
        return next_hook_ != patch_.hooks.end() && next_hook_->address == instruction.address;
    }

    // `lea` leaves the flags alone.
    void write_hook() {
        static_assert(shm::hooks::red_zone == 0x80);
        const Hook& hook = *next_hook_++;
        if (hook.kind == Kind::detour) {
            code_.add_relative("\xFF\x25", code_.here());  // jmp *target(%rip)
            all_.detours.push_back({&hook, code_.here()});
            return describe(hook.address, 0);
        }
        code_.add_bytes("\x48\x8D\x64\x24\x80");  // lea -0x80(%rsp), %rsp
        describe(hook.address, shm::hooks::red_zone);
        code_.add_relative("\xFF\x15", hook_pointer_);  // call *hook(%rip)
        all_.hook_calls.push_back({&hook, code_.here()});
        code_.add_bytes("\x0F\x1F\x80\0\0\0\0"sv);        // nopl distance(%rax)
        code_.add_bytes("\x48\x8D\xA4\x24\x80\0\0\0"sv);  // lea 0x80(%rsp), %rsp
        describe(hook.address, 0);
    }

    void write_jump(std::string_view opcode, uint64_t target) {
        code_.add_relative(opcode, code_.here());
        jumps_.emplace_back(code_.here(), target);
    }

    /// Returns the copy's address.
    uint64_t copy(const Instruction& instruction) {
        const uint64_t start = code_.add_bytes(
            std::string_view(patch_.bytes).substr(instruction.address - patch_.start, instruction.size));
        if (instruction.distance_offset != 0)
            code_.set(start + instruction.distance_offset,
                      Assembler::distance(code_.here(), bias_ + instruction.target));
        return start;
    }

    /// It pushes the return address that it had.
    void write_call(const Instruction& call) {
        code_.add_relative("\xFF\x35", code_.here());  // push address(%rip)
        pushes_.emplace_back(code_.here(), call.end());
        describe(call.address, sizeof(uint64_t));
        if (call.flow == Instruction::call) return code_.add_relative(jump_opcode, bias_ + call.target);
        // The middle field of the ModR/M byte has 2 for a call and 4 for a jump.
        constexpr unsigned from_call_to_jump = 0b110U << 3U;
        const auto modrm =
            static_cast<uint8_t>(patch_.bytes[call.address - patch_.start + call.modrm_offset]);
        code_.set(copy(call) + call.modrm_offset, static_cast<uint8_t>(modrm ^ from_call_to_jump));
    }

    /// Its hook runs only if it is taken.
    void write_hooked_branch(const Instruction& branch) {
        code_.add_relative(branch_opcode(branch.condition ^ 1U), code_.here());
        const uint64_t taken = code_.here();
        write_hook();
        write_jump(jump_opcode, branch.target);
        code_.set(taken - 4, Assembler::distance(taken, code_.here()));
    }

    void write_instruction(const Instruction& instruction) {
        describe(instruction.address, 0);
        entrances_[instruction.address] = code_.here();
        while (has_hook_at(instruction) && next_hook_->is_at_start()) {
            const uint64_t function = next_hook_->function;
            write_hook();
            copies_[function] = code_.here();
        }
        all_.copies[bias_ + instruction.address] = copies_[instruction.address] = code_.here();
        while (has_hook_at(instruction)) {
            if (instruction.flow == Instruction::branch && next_hook_->kind == Kind::tail_jump)
                return write_hooked_branch(instruction);
            write_hook();
        }
        if (instruction.is_call()) return write_call(instruction);
        if (instruction.flow == Instruction::jump) return write_jump(jump_opcode, instruction.target);
        if (instruction.flow == Instruction::branch)
            return write_jump(branch_opcode(instruction.condition), instruction.target);
        copy(instruction);
    }

    Change change_at(uint64_t address, uint64_t destination, std::string_view bytes) const {
        Change change{.address = bias_ + address,
                      .destination = destination,
                      .size = static_cast<uint8_t>(bytes.size())};
        std::memcpy(change.before, &patch_.bytes[address - patch_.start], bytes.size());
        std::memcpy(change.after, bytes.data(), bytes.size());
        return change;
    }

    void write_changes(std::vector<Change>& changes) const {
        for (const auto& [address, island] : patch_.doors) {
            Assembler jump(bias_ + (island != 0 ? island : address));
            jump.add_relative(jump_opcode, entrances_.at(address));
            changes.push_back(
                change_at(jump.start() - bias_, island != 0 ? entrances_.at(address) : 0, jump.bytes()));
            if (island != 0)
                changes.push_back(change_at(
                    address, 0, std::string{'\xEB', static_cast<char>(island - address - short_jump_size)}));
            all_.copies.erase(bias_ + address);
        }
    }

    Assembler& code_;
    const RegionPatch& patch_;
    uint64_t bias_;
    uint64_t hook_pointer_;
    Trampolines& all_;
    std::vector<UnwindRow>& rows_;
    std::vector<Hook>::const_iterator next_hook_;
    /// Where a door leads for an instruction, and where the region's own jumps do.
    std::map<uint64_t, uint64_t> entrances_;
    std::map<uint64_t, uint64_t> copies_;
    /// The ends of the instructions that lack their distances, with what they are for.
    std::vector<std::pair<uint64_t, uint64_t>> jumps_;
    std::vector<std::pair<uint64_t, uint64_t>> pushes_;
};

}  // namespace

Trampolines write_trampolines(Assembler& code, std::span<const RegionPatch> patches, uint64_t bias,
                              uint64_t hook_pointer) {
    Trampolines all;
    for (const RegionPatch& patch : patches) TrampolineWriter(code, patch, bias, hook_pointer, all).write();
    return all;
}

}  // namespace furrow::patching
