#include <algorithm>
#include <kiln/disassembler.hpp>

#include "disasm/arm64/decoder.hpp"
#include "disasm/decoder.hpp"
#include "support/bits.hpp"

namespace kiln::x86 {
namespace {

using disasm::Decoded;
using disasm::Flow;

class TargetScan {
public:
    TargetScan(const Code& code, const SymbolResolver* symbols)
        : code_(code), symbols_(symbols), decoder_(code.bits), seen_(code.bytes.size()) {}

    void scan_from(uint64_t entry) {
        pending_.push_back(entry);
        while (!pending_.empty()) {
            uint64_t address = pending_.back();
            pending_.pop_back();
            code_.processor == Processor::arm64 ? follow_arm64(address) : follow(address);
        }
    }

    std::vector<Target> take_targets() {
        std::sort(targets_.begin(), targets_.end(), [](const Target& a, const Target& b) { return a.from < b.from; });
        return std::move(targets_);
    }

private:
    bool inside(uint64_t address) const { return address - code_.address < code_.bytes.size(); }

    /// Walks in a straight line until the path ends or joins one that was walked before.
    void follow(uint64_t address) {
        for (Decoded decoded; inside(address); address += decoded.info.length) {
            size_t offset = address - code_.address;
            if (seen_[offset] || !decoder_.decode(code_.bytes.subspan(offset), decoded)) return;
            seen_[offset] = true;
            Flow flow = decoded.flow();
            if (flow == Flow::call || flow == Flow::jump || flow == Flow::branch) visit_transfer(decoded, address);
            if (flow == Flow::jump || flow == Flow::leave || flow == Flow::trap) return;
        }
    }

    void follow_arm64(uint64_t address) {
        constexpr uint32_t size = disasm::arm64::instruction_size;
        for (; inside(address) && inside(address + size - 1) && !seen_[address - code_.address]; address += size) {
            seen_[address - code_.address] = true;
            const disasm::arm64::Word word{load_unaligned<uint32_t>(&code_.bytes[address - code_.address])};
            const Flow flow = word.flow();
            if (std::optional<uint64_t> target = word.branch_target(address))
                visit_direct(flow == Flow::call, address, *target, address);
            if (flow == Flow::jump || flow == Flow::leave || flow == Flow::trap) return;
        }
    }

    void visit_direct(bool call, uint64_t address, uint64_t target, uint64_t site) {
        bool stays = inside(target) && !(symbols_ && symbols_->is_unlinked(site));
        if (stays) pending_.push_back(target);
        if (stays && !call) return;
        report(call ? Target::Kind::call : Target::Kind::jump, address, {Reference::Kind::branch, target, site});
    }

    void visit_transfer(const Decoded& decoded, uint64_t address) {
        bool call = decoded.flow() == Flow::call;
        if (std::optional<uint64_t> target = decoded.branch_target(address)) {
            visit_direct(call, address, *target, address + decoded.info.raw.imm[0].offset);
        } else if (std::optional<uint64_t> pointer = decoded.fixed_address(decoded.operands[0], address)) {
            report(call ? Target::Kind::indirect_call : Target::Kind::indirect_jump, address,
                   {Reference::Kind::memory, *pointer, address + decoded.info.raw.disp.offset});
        }
    }

    void report(Target::Kind kind, uint64_t from, const Reference& reference) {
        targets_.push_back({kind, reference.value, from, symbols_ ? symbols_->name(reference) : std::string()});
    }

    const Code& code_;
    const SymbolResolver* symbols_;
    disasm::Decoder decoder_;
    std::vector<bool> seen_;
    std::vector<uint64_t> pending_;
    std::vector<Target> targets_;
};

}  // namespace

std::vector<Target> find_targets(const Code& code, const SymbolResolver* symbols, std::span<const uint64_t> entries) {
    TargetScan scan(code, symbols);
    scan.scan_from(code.address);
    for (uint64_t entry : entries) scan.scan_from(entry);
    return scan.take_targets();
}

}  // namespace kiln::x86
