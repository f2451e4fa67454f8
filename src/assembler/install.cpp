#include "assembler/install.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "abi/signature.hpp"
#include "assembler/analysis.hpp"
#include "assembler/entry.hpp"
#include "code/code_memory.hpp"
#include "code/symbol_map.hpp"
#include "os/image_pages.hpp"
#include "os/unwind_data.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace kiln::assembler {
namespace {

using namespace x86;

constexpr RegisterSet sysv_callee_saved{0xf028, 0};        // rbx, rbp, r12 to r15
constexpr RegisterSet win64_callee_saved{0xf0e8, 0xffc0};  // also rsi, rdi, and xmm6 to xmm15
constexpr int64_t win64_home_space = 32;

RegisterSet callee_saved(Abi abi) { return abi == Abi::win64 ? win64_callee_saved : sysv_callee_saved; }

RegisterSet registers_to_save(const Effects& effects, Abi abi) {
    RegisterSet written = effects.written;
    if (effects.leaves) {  // the host's functions keep only what the host's convention says
        written.general |= ~callee_saved(host_abi).general;
        written.vector |= ~callee_saved(host_abi).vector;
    }
    written.general &= callee_saved(abi).general;
    written.vector &= callee_saved(abi).vector;
    return written;
}

Operand offset_from(Label label, size_t offset) {
    Operand operand = label;
    operand.address.displacement = static_cast<int64_t>(offset);
    return operand;
}

/// Goes before code that is entered somewhere after its start.
std::vector<uint8_t> jump_to_entry(size_t entry, size_t body_alignment) {
    Assembler a;
    Label body = a.label();
    a.jmp(offset_from(body, entry));
    a.align(std::max<size_t>(body_alignment, 16));
    a.bind(body);
    return a.to_bytes();
}

/// A wrapper that saves registers, calls the code that follows it, and restores them. It makes a real call, with the
/// stack arguments copied, so that the code sees the frame that it expects and may return in any way.
class Wrapper {
public:
    Wrapper(RegisterSet saved, Abi abi, size_t stack_argument_bytes)
        : saved_(saved),
          arguments_start_(abi == Abi::win64 ? win64_home_space : 0),
          arguments_end_(arguments_start_ + static_cast<int64_t>(stack_argument_bytes)),
          save_area_(align_up(arguments_end_, 16)) {
        // The stack pointer moves by a multiple of 64, so that every argument keeps its alignment.
        int64_t used = save_area_ + 16 * std::popcount(saved.vector) + 8 * std::popcount(saved.general);
        frame_ = align_up(used + 8, 64) - 8;
    }

    std::vector<uint8_t> build(bool clear_direction, size_t entry, size_t body_alignment) {
        Label body = a_.label();
        a_.sub(rsp, frame_);
        transfer_registers(true);
        copy_arguments();
        a_.call(offset_from(body, entry));
        transfer_registers(false);
        if (clear_direction) a_.cld();
        a_.add(rsp, frame_);
        a_.ret();
        a_.align(std::max<size_t>(body_alignment, 16));
        a_.bind(body);
        return a_.to_bytes();
    }

private:
    void transfer_registers(bool save) {
        int64_t offset = save_area_;
        auto transfer = [&](uint16_t set, RegisterKind kind, Mnemonic move, MemorySize size) {
            for (; set != 0; set &= set - 1, offset += size.bytes) {
                Operand reg = Register{kind, static_cast<uint8_t>(std::countr_zero(set))};
                Operand slot = size[rsp + offset];
                a_.emit(move, {save ? slot : reg, save ? reg : slot});
            }
        };
        transfer(saved_.vector, RegisterKind::xmm, Mnemonic::movups, xmmword);
        transfer(saved_.general, RegisterKind::gp64, Mnemonic::mov, qword);
    }

    /// r11 carries no argument in either convention.
    void copy_arguments() {
        for (int64_t offset = arguments_start_; offset < arguments_end_; offset += 8) {
            a_.mov(r11, qword[rsp + frame_ + 8 + offset]);
            a_.mov(qword[rsp + offset], r11);
        }
    }

    Assembler a_;
    RegisterSet saved_;
    int64_t arguments_start_;
    int64_t arguments_end_;
    int64_t save_area_;
    int64_t frame_;
};

/// For code that the pool cannot hold. The wrapper ends where the body's first page starts.
x86::detail::OwnedCode publish_in_own_pages(std::span<const uint8_t> wrapper, const Layout& layout,
                                            std::span<const CodeFrame> frames, std::string_view name) {
    size_t lead = align_up(wrapper.size(), page_size);
    size_t mapped = lead + align_up(layout.bytes().size() + unwind_data_size(frames), page_size);
    size_t size = wrapper.size() + layout.variables_start();
    std::byte* pages = map_image_pages(mapped, layout.needs_low_address());
    auto* body = reinterpret_cast<uint8_t*>(pages + lead);
    uint8_t* entry = body - wrapper.size();
    x86::detail::OwnedCode owner(nullptr, entry, mapped, size);

    std::copy(wrapper.begin(), wrapper.end(), entry);
    std::copy(layout.bytes().begin(), layout.bytes().end(), body);
    layout.relocate(body, reinterpret_cast<uintptr_t>(body));
    auto* start = reinterpret_cast<std::byte*>(entry);
    register_unwind_data(start, start, pages + mapped - start, frames);
    seal_image_code(pages, lead + layout.variables_start());
    code::add_symbol(entry, size, std::string(name));
    return owner;
}

/// The adapter, the wrapper after it, and each function of the body.
std::vector<CodeFrame> frames_of(size_t adapter_size, size_t lead_size, const Layout& layout, const Effects& effects) {
    std::vector<CodeFrame> frames;
    const auto begin = [&](size_t start) {
        if (!frames.empty()) frames.back().end = static_cast<uint32_t>(start);
        frames.push_back({static_cast<uint32_t>(start), static_cast<uint32_t>(lead_size + layout.variables_start())});
    };
    if (adapter_size != 0) begin(0);
    if (lead_size != adapter_size) begin(adapter_size);
    for (size_t offset : effects.functions) begin(lead_size + offset);
    return frames;
}

x86::detail::OwnedCode publish(std::span<const uint8_t> wrapper, size_t adapter_size, const Layout& layout,
                               const Effects& effects, std::string_view name) {
    const std::vector<CodeFrame> frames = frames_of(adapter_size, wrapper.size(), layout, effects);
    if (layout.has_variables() || layout.needs_low_address())
        return publish_in_own_pages(wrapper, layout, frames, name);
    constexpr size_t smallest_block_aligned_to_64 = 256;
    size_t size = wrapper.size() + layout.bytes().size();
    size_t room = size + unwind_data_size(frames);
    code::Block block = code::allocate(layout.alignment() > 16 ? std::max(room, smallest_block_aligned_to_64) : room);
    x86::detail::OwnedCode owner(block.writable, block.executable, block.size, size);

    auto* start = reinterpret_cast<uint8_t*>(block.writable);
    uint8_t* body = std::copy(wrapper.begin(), wrapper.end(), start);
    uint8_t* end = std::copy(layout.bytes().begin(), layout.bytes().end(), body);
    std::fill(end, start + block.size, 0xcc);  // int3
    layout.relocate(body, reinterpret_cast<uintptr_t>(block.executable) + wrapper.size());
    register_unwind_data(block.writable, block.executable, block.size, frames);
    code::publish(block);
    code::add_symbol(block.executable, size, std::string(name));
    return owner;
}

/// A checked program, and what must come before it.
struct Prepared {
    Prepared(const Program& program, Abi abi, size_t stack_argument_bytes, const FunctionOptions& options)
        : layout(program, std::nullopt) {
        if (host_abi != Abi::sysv && host_abi != Abi::win64)
            fail("this processor is {}, so x86-64 code can be assembled and listed, but not run",
                 abi::name_of(host_abi));
        if (abi != Abi::sysv && abi != Abi::win64) fail("x86-64 code cannot be called as {}", abi::name_of(abi));
        size_t entry = find_entry(program, layout, options.entry);
        effects = analyse(layout, options.check_processor, entry);
        RegisterSet saved = registers_to_save(effects, abi);
        if (options.preserve_registers && (saved.general != 0 || saved.vector != 0 || effects.sets_direction)) {
            lead = Wrapper(saved, abi, stack_argument_bytes).build(effects.sets_direction, entry, layout.alignment());
        } else if (entry != 0) {
            lead = jump_to_entry(entry, layout.alignment());
        }
    }

    Layout layout;
    Effects effects;
    std::vector<uint8_t> lead;
};

}  // namespace

x86::detail::OwnedCode install(const Program& program, Abi abi, size_t stack_argument_bytes,
                               const FunctionOptions& options) {
    const Prepared prepared(program, abi, stack_argument_bytes, options);
    return publish(prepared.lead, 0, prepared.layout, prepared.effects, options.name);
}

Adapted install(const Program& program, const CallShape& shape, const FunctionOptions& options) {
    const Prepared prepared(program, shape.abi, shape.stack_argument_bytes(), options);
    const bool needs_frame = prepared.effects.uses_stack || prepared.effects.leaves;
    std::vector<uint8_t> lead = adapter_from_host(shape, needs_frame, prepared.layout.alignment());
    const size_t adapter_size = lead.size();
    lead.insert(lead.end(), prepared.lead.begin(), prepared.lead.end());
    return {publish(lead, adapter_size, prepared.layout, prepared.effects, options.name), adapter_size};
}

}  // namespace kiln::assembler

kiln::x86::detail::OwnedCode::~OwnedCode() {
    if (!entry_) return;
    code::remove_symbol(entry_);
    if (!writable_) {
        auto* entry = static_cast<std::byte*>(const_cast<void*>(entry_));
        forget_unwind_data(entry);
        unmap_image_pages(entry - reinterpret_cast<uintptr_t>(entry) % assembler::page_size, block_size_);
        return;
    }
    code::release({static_cast<std::byte*>(writable_), static_cast<const std::byte*>(entry_), block_size_});
}
