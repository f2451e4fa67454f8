#pragma once

#include <cstdint>
#include <memory>

#include "backend/emit/constant_pool.hpp"
#include "backend/relocation.hpp"
#include "backend/x64/encode/mnemonics.hpp"
#include "code/code_memory.hpp"

namespace kiln::backend::x64 {

// clang-format off
enum : Register {
    rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15,
    xmm0, xmm1, xmm2, xmm3, xmm15 = xmm0 + 15,
};

/// In the processor's order, so that the lowest bit negates. The last two take the parity flag into account.
enum class Cc : uint8_t { o, no, b, ae, e, ne, be, a, s, ns, p, np, l, ge, le, g, float_equal, float_not_equal };
// clang-format on

constexpr Cc negate(Cc condition) { return static_cast<Cc>(static_cast<uint8_t>(condition) ^ 1); }

/// Xbyak encodes all but the commonest instructions, behind this interface because it is slow to compile. Jumps,
/// alignment and the data after the code are laid out by `finish`, which makes each jump as short as it can be.
class Assembler {
public:
    Assembler(Arena& arena, size_t expected_size);
    ~Assembler();

    void emit(Mnemonic mnemonic, const Arg& a = no_arg, const Arg& b = no_arg, const Arg& c = no_arg,
              const Arg& d = no_arg);
    void emit_with_xbyak(Mnemonic mnemonic, const Arg& a, const Arg& b, const Arg& c = no_arg, const Arg& d = no_arg);
    void set_if(Cc condition, Arg byte);
    void move_if(Cc condition, Arg to, Arg from);
    /// Loads the key's bucket from a `LookupTable`, by an instruction that has room for any other.
    void load_bucket(Arg table, const void* key);

    Label new_label() {
        bindings_.push_back(arena_, {});
        return {bindings_.size() - 1};
    }
    void bind(Label label) { bindings_[label.index] = {bytes_.size(), fixups_.size()}; }
    Label here() {
        bindings_.push_back(arena_, {bytes_.size(), fixups_.size()});
        return {bindings_.size() - 1};
    }
    /// The same, for a place that nothing jumps to.
    Label position() { return here(); }
    void jump(Label target);
    void jump_if(Cc condition, Label target);
    void call(Label target);
    /// These reach other blocks of the code pool.
    void jump(const void* target);
    void jump_if(Cc condition, const void* target);
    void call(const void* target);
    /// Aligns the loop that runs from here to `end`, for instruction fetch.
    void align_loop(Label end);

    /// An entry in the constant pool that follows the code, aligned to its size.
    Arg constant(const void* bytes, uint8_t size) { return pool_.constant(bytes, size); }
    Arg constant(uint64_t word) { return constant(&word, sizeof word); }
    /// The addresses of the labels, a word each.
    Arg table(std::span<const Label> labels) { return pool_.table(labels); }

    /// The instructions so far, without the jumps and calls to labels and blocks.
    std::span<const uint8_t> encoded() const { return bytes_.span(); }

    /// The code from `start` to the next such label has this frame.
    void describe_frame(Label start, CodeFrame::Kind kind, uint8_t pushed_words = 0) {
        if (host_abi == Abi::win64) frames_.push_back(arena_, {start.index, 0, kind, pushed_words});
    }

    /// Publishes the code.
    code::Block finish();
    Relocations relocations(const code::Block& finished) const;
    uint32_t offset_of(Label label) const;
    uint32_t code_size() const { return code_size_; }

private:
    class Encoder;

    /// A jump, call, alignment or data reference whose bytes depend on the final layout.
    struct Fixup {
        enum class Kind : uint8_t { jump, branch, call, alignment, data_reference };

        Kind kind;
        uint8_t condition;  // of a data reference, the bytes of its instruction that follow it
        uint8_t size;       // the bytes that it adds
        uint32_t offset;
        uint32_t target;  // a label, or an offset into the data
        uint32_t growth;  // the sum of the sizes up to and including this
        const void* external;
    };

    /// An operand that ends its instruction.
    struct WideOperand {
        Label end;
        Relocation::Kind kind;
        uint64_t target;
    };

    struct Binding {
        uint32_t offset = no_index;
        uint32_t fixups = 0;  // how many come before it
    };

    static constexpr uint32_t room = 32;  // for writing one instruction

    uint8_t* next_instruction() {
        if (bytes_.size() + room > bytes_.capacity()) [[unlikely]]
            bytes_.reserve(arena_, 2 * bytes_.size() + room);
        return bytes_.end();
    }
    void advance_to(const uint8_t* end) { bytes_.truncate(static_cast<uint32_t>(end - bytes_.begin())); }
    void refer_to_data(const Arg& arg, bool has_suffix) {
        if (arg.kind != Arg::Kind::data) return;
        add_fixup(Fixup::Kind::data_reference, static_cast<Cc>(has_suffix), 0, static_cast<uint32_t>(arg.value));
    }
    void add_fixup(Fixup::Kind kind, Cc condition, uint8_t size, uint32_t target, const void* external = nullptr);
    void sum_growth();
    bool lengthen_jumps();
    bool settle_alignments();
    void write(const Fixup& fixup, const code::Block& block, uint32_t data_start) const;

    Arena& arena_;
    Encoder* encoder_ = nullptr;  // made when first needed
    ArenaVector<uint8_t> bytes_;
    ArenaVector<Fixup> fixups_;
    ArenaVector<Binding> bindings_;
    ArenaVector<WideOperand> wide_operands_;
    ConstantPool pool_;
    ArenaVector<CodeFrame> frames_;  // each `start` is a label's index until `finish`
    uint32_t code_size_ = 0;
};

}  // namespace kiln::backend::x64
