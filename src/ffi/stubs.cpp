#include "ffi/stubs.hpp"

#include <algorithm>

#include "abi/placement.hpp"
#include "ffi/stub_assembler.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace kiln::ffi {

namespace {

using abi::Bank;
using abi::Piece;
using abi::ValuePlacement;

constexpr uint32_t word = sizeof(void*);
constexpr uint32_t page = 4096;
constexpr uint32_t stack_alignment = 16;

constexpr abi::Location integer(Register number) { return {Bank::integer, number}; }
bool on_stack(const Piece& piece) { return piece.location.bank == Bank::stack; }

std::unique_ptr<StubAssembler> assembler_for(Abi abi, StubKind kind) {
    if (!host_can_run(abi)) fail("the {} calling convention is not for this processor", abi::name_of(abi));
    return make_stub_assembler(abi, kind);
}

class Generator {
protected:
    Generator(const abi::Signature& signature, StubKind kind)
        : signature_(signature),
          placement_(abi::place(signature)),
          code_(assembler_for(signature.abi, kind)),
          roles_(code_->roles()) {}

    /// Reserves space in the frame. All reservations must come before `enter`.
    Memory reserve(uint32_t size) {
        return {roles_.stack, std::exchange(frame_size_, align_up(frame_size_ + size, stack_alignment))};
    }

    /// Emits the prologue, and returns where the incoming stack arguments start. Probes each page of a large frame, so
    /// as not to skip a guard page.
    Memory enter() {
        uint32_t saved = code_->enter();
        uint32_t left = frame_size_;
        for (; left >= page; left -= page) {
            code_->grow_stack(page);
            store_word({roles_.stack}, roles_.pointer);
        }
        if (left != 0) code_->grow_stack(left);
        return {roles_.stack, frame_size_ + saved};
    }

    code::OwnedBlock leave() {
        code_->leave();
        return code::OwnedBlock(code_->finish());
    }

    void load_word(Register to, Memory from) { code_->load(integer(to), from, word, false); }
    void store_word(Memory to, Register from) { code_->store(to, integer(from), word); }

    /// Reads exactly `size` bytes through `temporary`, and writes whole words.
    void copy_unrolled(Memory to, Memory from, uint32_t size, bool is_signed, Register temporary) {
        for (uint32_t done = 0; done < size; done += word) {
            code_->load(integer(temporary), from + done, std::min(word, size - done), is_signed);
            store_word(to + done, temporary);
        }
    }

    const abi::Signature& signature_;
    abi::Placement placement_;
    std::unique_ptr<StubAssembler> code_;
    Roles roles_;
    uint32_t frame_size_ = 0;
};

/// The frame is the outgoing area, then the copies of arguments that are passed by address. Memory is filled first,
/// while the argument registers are free to help.
class CallerGenerator : Generator {
public:
    explicit CallerGenerator(const abi::Signature& signature) : Generator(signature, StubKind::caller) {}

    code::OwnedBlock generate() {
        size_t count = signature_.parameters.size();
        reserve(placement_.stack_bytes);
        for (size_t i = 0; i < count; ++i) {
            copies_.push_back(reserve(placement_.parameters[i].indirect ? signature_.parameters[i].size : 0));
        }
        enter();
        code_->move(roles_.function, roles_.host_arguments[0]);
        code_->move(roles_.result, roles_.host_arguments[1]);
        code_->move(roles_.arguments, roles_.host_arguments[2]);
        for (size_t i = 0; i < count; ++i) fill_memory(i);
        for (size_t i = 0; i < count; ++i) fill_registers(i);
        call();
        return leave();
    }

private:
    Memory point_at_argument(size_t index) {
        load_word(roles_.pointer, {roles_.arguments, static_cast<uint32_t>(index * word)});
        return {roles_.pointer};
    }

    /// Copies the argument from byte `start` to its end.
    void copy_argument(Memory to, size_t index, uint32_t start) {
        constexpr uint32_t most_unrolled_words = 16;
        const abi::Type& type = signature_.parameters[index];
        uint32_t size = type.size - start;
        uint32_t looped = size > most_unrolled_words * word ? size / word * word : 0;
        Memory from = point_at_argument(index) + start;
        copy_unrolled(to + looped, from + looped, size - looped, type.is_signed(), roles_.host_arguments[0]);
        if (looped == 0) return;
        code_->move_address(roles_.pointer, from);
        code_->copy_words(to, roles_.pointer, looped / word);
    }

    void fill_memory(size_t index) {
        const ValuePlacement& value = placement_.parameters[index];
        const Piece& last = value.pieces.back();
        if (value.indirect) copy_argument(copies_[index], index, 0);
        if (!on_stack(last)) return;
        Memory slot{roles_.stack, last.location.index};
        if (!value.indirect) return copy_argument(slot, index, last.offset);
        code_->move_address(roles_.pointer, copies_[index]);
        store_word(slot, roles_.pointer);
    }

    void fill_registers(size_t index) {
        const ValuePlacement& value = placement_.parameters[index];
        if (on_stack(value.pieces[0])) return;
        if (value.indirect) return code_->move_address(value.pieces[0].location.index, copies_[index]);
        Memory from = point_at_argument(index);
        bool is_signed = signature_.parameters[index].is_signed();
        for (const Piece& piece : value.pieces) {
            if (!on_stack(piece)) code_->load(piece.location, from + piece.offset, piece.size, is_signed);
        }
    }

    void call() {
        constexpr Register rax = 0;
        const ValuePlacement& result = placement_.result;
        if (result.indirect) code_->move(result.pieces[0].location.index, roles_.result);
        if (signature_.abi == Abi::sysv && signature_.fixed_count) {
            code_->move_constant(rax, placement_.floating_registers);
        }
        code_->call();
        if (result.indirect) return;
        for (const Piece& piece : result.pieces)
            code_->store({roles_.result, piece.offset}, piece.location, piece.size);
    }

    std::vector<Memory> copies_;
};

/// The frame is the array of pointers, the result (or its address), and the arguments that came in registers.
class CallbackGenerator : Generator {
public:
    explicit CallbackGenerator(const abi::Signature& signature) : Generator(signature, StubKind::callback) {}

    code::OwnedBlock generate(Handler handler, void* context) {
        size_t count = signature_.parameters.size();
        if (host_abi == Abi::win64) reserve(abi::ScalarPlacer().stack_bytes());  // the handler's home space
        Memory pointers = reserve(static_cast<uint32_t>(count * word));
        result_ = reserve(placement_.result.indirect ? word : signature_.result.size);
        std::vector<Memory> homes;
        for (size_t i = 0; i < count; ++i) homes.push_back(reserve(needs_home(i) ? signature_.parameters[i].size : 0));
        incoming_ = enter();

        for (size_t i = 0; i < count; ++i) {
            store_word(pointers + static_cast<uint32_t>(i * word), find_argument(i, homes[i]));
        }
        pass_result_address();
        code_->move_address(roles_.host_arguments[1], pointers);
        code_->move_constant(roles_.host_arguments[2], reinterpret_cast<uintptr_t>(context));
        code_->move_constant(roles_.function, reinterpret_cast<uintptr_t>(handler));
        code_->call();
        load_result();
        return leave();
    }

private:
    bool needs_home(size_t index) const {
        return !placement_.parameters[index].indirect && !on_stack(placement_.parameters[index].pieces[0]);
    }

    /// Returns a register that holds the argument's address.
    Register find_argument(size_t index, Memory home) {
        const ValuePlacement& value = placement_.parameters[index];
        abi::Location first = value.pieces[0].location;
        if (needs_home(index)) {
            for (const Piece& piece : value.pieces) {
                bool is_duplicate = piece.offset == 0 && piece.location != first;  // which gcc may leave unset
                if (!is_duplicate) bring_home(piece, home + piece.offset);
            }
            code_->move_address(roles_.pointer, home);
        } else if (first.bank != Bank::stack) {
            return first.index;
        } else if (value.indirect) {
            load_word(roles_.pointer, incoming_ + first.index);
        } else {
            code_->move_address(roles_.pointer, incoming_ + first.index);
        }
        return roles_.pointer;
    }

    void bring_home(const Piece& piece, Memory to) {
        if (on_stack(piece))
            return copy_unrolled(to, incoming_ + piece.location.index, piece.size, false, roles_.pointer);
        code_->store(to, piece.location, piece.location.bank == Bank::integer ? word : piece.size);
    }

    void pass_result_address() {
        if (!placement_.result.indirect) return code_->move_address(roles_.host_arguments[0], result_);
        Register address = placement_.result.pieces[0].location.index;
        store_word(result_, address);
        code_->move(roles_.host_arguments[0], address);
    }

    void load_result() {
        constexpr Register first_result = 0;
        if (placement_.result.indirect) return load_word(first_result, result_);
        for (const Piece& piece : placement_.result.pieces) {
            code_->load(piece.location, result_ + piece.offset, piece.size, signature_.result.is_signed());
        }
    }

    Memory result_{};
    Memory incoming_{};
};

}  // namespace

code::OwnedBlock generate_caller(const abi::Signature& signature) { return CallerGenerator(signature).generate(); }

code::OwnedBlock generate_callback(const abi::Signature& signature, Handler handler, void* context) {
    return CallbackGenerator(signature).generate(handler, context);
}

}  // namespace kiln::ffi
