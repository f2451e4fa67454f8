#include "interp/code_image.hpp"

#include <algorithm>
#include <cstring>

#include "interp/handlers.hpp"

namespace kiln::interp {

namespace {

/// Handlers are stored as their distance from this one.
uintptr_t first_handler() { return reinterpret_cast<uintptr_t>(&handlers::jump); }

Handler moved(Handler handler, uintptr_t distance) {
    return reinterpret_cast<Handler>(reinterpret_cast<uintptr_t>(handler) + distance);
}

/// Each table is copied with its pointers as they are, and they are then replaced. A span starts with its pointer.
class ImageWriter {
public:
    explicit ImageWriter(const Code& code) : code_(code) {
        constexpr size_t usual_bytes_per_instruction = 64;
        image_.bytes.resize(2 * sizeof(Code) + usual_bytes_per_instruction * code.instruction_sites.size());
        image_.pointers.reserve(16 + code.instruction_sites.size());
        image_.values.reserve(8 + code.instruction_sites.size());
    }

    std::optional<CodeImage> write() {
        append(std::span(&code_, 1));
        const std::span instructions(code_.instructions, code_.instruction_sites.size());
        size_t at = attach(offsetof(Code, instructions), instructions);
        for (const Instruction& instruction : instructions) {
            store_unaligned(&image_.bytes[at], moved(instruction.run, 0 - first_handler()));
            if (!attach_operand(instruction, at + offsetof(Instruction, b))) return std::nullopt;
            at += sizeof(Instruction);
        }
        attach_values(offsetof(Code, constants), code_.constants, 0);
        attach_values(offsetof(Code, inlinees), code_.inlinees, offsetof(ir::Inlinee, method));
        attach_values(offsetof(Code, regions), code_.regions, offsetof(ir::Region, selector));
        attach(offsetof(Code, types), std::span(code_.types, code_.parameter_count + code_.result_count));
        attach(offsetof(Code, instruction_sites), code_.instruction_sites);
        attach(offsetof(Code, slots), code_.slots);
        attach(offsetof(Code, pads), code_.pads);
        attach(offsetof(Code, probes), code_.probes);
        attach(offsetof(Code, sites), code_.sites);
        image_.bytes.resize(size_);
        return std::move(image_);
    }

private:
    template <class T>
    size_t append(std::span<T> items) {
        const size_t start = align_up(size_, alignof(T));
        size_ = start + items.size_bytes();
        if (size_ > image_.bytes.size()) image_.bytes.resize(2 * size_);
        std::memcpy(&image_.bytes[start], static_cast<const void*>(items.data()), items.size_bytes());
        return start;
    }

    /// Appends the items, and makes the word at `pointer` lead to them.
    template <class T>
    size_t attach(size_t pointer, std::span<T> items) {
        const uint64_t start = items.empty() ? 0 : append(items);
        store_unaligned(&image_.bytes[pointer], start);
        if (!items.empty()) image_.pointers.push_back(static_cast<uint32_t>(pointer));
        return start;
    }

    template <class T>
    void attach_values(size_t pointer, std::span<T> items, size_t member) {
        const size_t start = attach(pointer, items);
        for (size_t i = 0; i < items.size(); ++i)
            image_.values.push_back(static_cast<uint32_t>(start + i * sizeof(T) + member));
    }

    bool attach_operand(const Instruction& instruction, size_t wide) {
        const Handler run = instruction.run;
        if (run == handlers::constant || run == handlers::initialize) {
            image_.values.push_back(static_cast<uint32_t>(wide));
        } else if (run == handlers::observe) {
            attach(wide, std::span(instruction.wide<const Observations*>(), 1));
        } else if (run == handlers::vector) {
            attach(wide, std::span(instruction.wide<const VectorSite*>(), 1));
        } else if (run == handlers::jump_table) {
            const JumpTable& table = *instruction.wide<const JumpTable*>();
            const size_t at = attach(wide, std::span(&table, 1));
            attach(at + offsetof(JumpTable, targets), table.targets);
            attach(at + offsetof(JumpTable, counts), table.counts);
        } else if (run == handlers::call || run == handlers::tail_call || std::ranges::count(native_calls_, run) != 0) {
            const CallSite& site = *instruction.wide<const CallSite*>();
            const size_t at = attach(wide, std::span(&site, 1));
            attach(at + offsetof(CallSite, signature.parameters), site.signature.parameters);
            attach(at + offsetof(CallSite, signature.results), site.signature.results);
            attach(at + offsetof(CallSite, arguments), site.arguments);
            attach(at + offsetof(CallSite, stale), site.stale);
            return site.stub == nullptr;
        }
        return true;
    }

    const Code& code_;
    const Handler native_calls_[3] = {handlers::native_call(ir::Op::call_native),
                                      handlers::native_call(ir::Op::call_runtime),
                                      handlers::native_call(ir::Op::call_leaf)};
    CodeImage image_;
    size_t size_ = 0;  // of the bytes that are in use
};

}  // namespace

std::optional<CodeImage> image_of(const Code& code) { return ImageWriter(code).write(); }

Code* settle(std::byte* bytes, std::span<const uint32_t> pointers) {
    for (const uint32_t at : pointers) store_unaligned(bytes + at, bytes + load_unaligned<uint64_t>(bytes + at));
    auto* code = reinterpret_cast<Code*>(bytes);
    for (Instruction& each : std::span(const_cast<Instruction*>(code->instructions), code->instruction_sites.size()))
        each.run = moved(each.run, first_handler());
    return code;
}

}  // namespace kiln::interp
