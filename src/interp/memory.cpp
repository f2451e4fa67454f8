// The interpreter's handlers for loads, stores, copies and atomics.

#include <utility>

#include "interp/step.hpp"
#include "types/object.hpp"

namespace kiln::interp::handlers {

namespace {

using ir::Access;

/// An object reference, whose stores need the write barrier.
enum class Reference : uint64_t {};

const gc::CardTable& cards(std::byte* base) { return activation(base).host->services.heap->cards(); }

/// Makes the checks of `mode`, and hands the address to `Action`.
template <class Action, class T, Mode mode>
Ip access_memory(Ip ip, std::byte* base) {
    std::byte* start = mode == Mode::frame ? base : read<std::byte*>(base, ip->a);
    if constexpr (mode == Mode::checked_offset || mode == Mode::element) {
        if (reinterpret_cast<uintptr_t>(start) < ir::null_page_size) [[unlikely]] {
            return trap(ip, base, ir::Trap::null_reference);
        }
    }
    int64_t index = 0;
    if constexpr (mode == Mode::signed_index) index = read<int32_t>(base, ip->b);
    if constexpr (mode == Mode::index || mode == Mode::element) index = read<uint32_t>(base, ip->b);
    if constexpr (mode == Mode::element) {
        if (index >= read<uint32_t>(start, types::Array::length_offset)) [[unlikely]] {
            return trap(ip, base, ir::Trap::index_out_of_range);
        }
    }
    Action::template perform<T>(ip, base, start + index * static_cast<int64_t>(sizeof(T)) + ip->c);
    return go(ip + 1, base);
}

struct Load {
    template <class T>
    static void perform(Ip ip, std::byte* base, const std::byte* address) {
        write(base, ip->to, load_unaligned<T>(address));
    }
};

struct Store {
    template <class T>
    static void perform(Ip ip, std::byte* base, std::byte* address) {
        // Another thread that sees the reference must see the object's fields.
        if constexpr (std::is_same_v<T, Reference>) std::atomic_thread_fence(std::memory_order_release);
        store_unaligned(address, read<T>(base, ip->to));
        if constexpr (std::is_same_v<T, Reference>) cards(base).record_store(address);
    }
};

template <class Action, class T>
Handler by_mode(Mode mode) {
    using enum Mode;
    static constexpr Handler table[] = {
        access_memory<Action, T, frame>,          access_memory<Action, T, offset>,
        access_memory<Action, T, checked_offset>, access_memory<Action, T, index>,
        access_memory<Action, T, signed_index>,   access_memory<Action, T, element>,
    };
    return table[static_cast<size_t>(mode)];
}

template <class Action>
Handler by_size(Access access, Mode mode) {
    switch (ir::size_of(access)) {
    case 1: return by_mode<Action, uint8_t>(mode);
    case 2: return by_mode<Action, uint16_t>(mode);
    case 4: return by_mode<Action, uint32_t>(mode);
    case 8: return by_mode<Action, uint64_t>(mode);
    case 16: return by_mode<Action, Vector<16>>(mode);
    default: return by_mode<Action, Vector<32>>(mode);
    }
}

template <class Index>
Ip scale(Ip ip, std::byte* base) {
    auto index = static_cast<uint64_t>(static_cast<int64_t>(read<Index>(base, ip->b)));
    return give(ip, base, read<uint64_t>(base, ip->a) + index * static_cast<uint64_t>(int64_t{ip->c}));
}

Ip copy_bytes(Ip ip, std::byte* base) {
    std::memmove(read<void*>(base, ip->a), read<const void*>(base, ip->b), static_cast<size_t>(ip->c));
    return go(ip + 1, base);
}

Ip copy_frame_bytes(Ip ip, std::byte* base) {
    std::memmove(base + ip->to, base + ip->a, static_cast<size_t>(ip->c));
    return go(ip + 1, base);
}

Ip zero_frame_bytes(Ip ip, std::byte* base) {
    std::memset(base + ip->to, 0, static_cast<size_t>(ip->c));
    return go(ip + 1, base);
}

/// Copies one word at a time: a wider load would stall on store forwarding from the fields just written.
template <size_t words>
void copy_words(std::byte* to, const std::byte* from) {
#pragma GCC unroll 8
    for (size_t offset = 0; offset < words * 8; offset += 8) {
        store_unaligned(to + offset, load_unaligned<uint64_t>(from + offset));
    }
}

template <size_t words>
struct Copy {
    static Ip run(Ip ip, std::byte* base) {
        copy_words<words>(read<std::byte*>(base, ip->a), read<const std::byte*>(base, ip->b));
        return go(ip + 1, base);
    }
};

template <size_t words>
struct CopyFrame {
    static Ip run(Ip ip, std::byte* base) {
        copy_words<words>(base + ip->to, base + ip->a);
        return go(ip + 1, base);
    }
};

template <size_t words>
struct ZeroFrame {
    static Ip run(Ip ip, std::byte* base) {
        std::memset(base + ip->to, 0, words * 8);
        return go(ip + 1, base);
    }
};

template <template <size_t> class Family>
Handler by_word_count(uint32_t size, Handler any_size) {
    static constexpr Handler table[] = {Family<1>::run, Family<2>::run, Family<3>::run, Family<4>::run,
                                        Family<5>::run, Family<6>::run, Family<7>::run, Family<8>::run};
    return size != 0 && size % 8 == 0 && size / 8 <= std::size(table) ? table[size / 8 - 1] : any_size;
}

/// A word at a time, so that no other thread sees half a reference.
Ip copy_references(Ip ip, std::byte* base) {
    auto* to = read<volatile uint64_t*>(base, ip->a);
    const auto* from = read<const volatile uint64_t*>(base, ip->b);
    std::atomic_thread_fence(std::memory_order_release);
    for (int32_t i = 0; i < ip->c / 8; ++i) to[i] = from[i];
    cards(base).record_stores(const_cast<uint64_t*>(to), static_cast<size_t>(ip->c));
    return go(ip + 1, base);
}

template <ir::Op op, class T>
Ip update_atomically(Ip ip, std::byte* base) {
    using Word = std::conditional_t<std::is_same_v<T, Reference>, uint64_t, T>;
    Word* address = read<Word*>(base, ip->a);
    Word value = read<Word>(base, ip->b);
    Word old;
    if constexpr (op == ir::Op::atomic_add) old = __sync_fetch_and_add(address, value);
    if constexpr (op == ir::Op::atomic_exchange) old = __atomic_exchange_n(address, value, __ATOMIC_SEQ_CST);
    if constexpr (op == ir::Op::atomic_compare_exchange) {
        old = __sync_val_compare_and_swap(address, read<Word>(base, ip->c), value);
    }
    if constexpr (!strongly_ordered) std::atomic_thread_fence(std::memory_order_seq_cst);
    if constexpr (std::is_same_v<T, Reference>) cards(base).record_store(address);
    return give(ip, base, old);
}

template <ir::Op op>
Handler atomic_by_access(Access access) {
    switch (access) {
    case Access::i8: return update_atomically<op, int8_t>;
    case Access::u8: return update_atomically<op, uint8_t>;
    case Access::i16: return update_atomically<op, int16_t>;
    case Access::u16: return update_atomically<op, uint16_t>;
    case Access::ref: return update_atomically<op, Reference>;
    default: return ir::size_of(access) == 4 ? update_atomically<op, uint32_t> : update_atomically<op, uint64_t>;
    }
}

template <std::memory_order order>
Ip order_memory(Ip ip, std::byte* base) {
    std::atomic_thread_fence(order);
    return go(ip + 1, base);
}

}  // namespace

Handler load(Access access, Mode mode) {
    if (access == Access::i8) return by_mode<Load, int8_t>(mode);
    return access == Access::i16 ? by_mode<Load, int16_t>(mode) : by_size<Load>(access, mode);
}

Handler store(Access access, Mode mode) {
    return access == Access::ref ? by_mode<Store, Reference>(mode) : by_size<Store>(access, mode);
}

Ip frame_address(Ip ip, std::byte* base) { return give(ip, base, base + ip->c); }

Handler scaled_address(ir::Op extension) {
    if (extension == ir::Op::nop) return scale<int64_t>;
    return extension == ir::Op::sext32 ? scale<int32_t> : scale<uint32_t>;
}

Handler copy(const ir::Layout& layout) {
    return layout.has_references ? copy_references : by_word_count<Copy>(layout.size, copy_bytes);
}

Ip zero(Ip ip, std::byte* base) {
    auto* start = read<std::byte*>(base, ip->a);
    int32_t done = 0;
    if (reinterpret_cast<uintptr_t>(start) % 8 == 0) {  // there may be references, which must not be torn
        for (; done + 8 <= ip->c; done += 8) *reinterpret_cast<volatile uint64_t*>(start + done) = 0;
    }
    if (done < ip->c) std::memset(start + done, 0, static_cast<size_t>(ip->c - done));
    return go(ip + 1, base);
}

Handler zero_frame(uint32_t size) { return by_word_count<ZeroFrame>(size, zero_frame_bytes); }
Handler copy_frame(uint32_t size) { return by_word_count<CopyFrame>(size, copy_frame_bytes); }

Handler atomic(ir::Op op, Access access) {
    if (op == ir::Op::atomic_add) return atomic_by_access<ir::Op::atomic_add>(access);
    if (op == ir::Op::atomic_exchange) return atomic_by_access<ir::Op::atomic_exchange>(access);
    return atomic_by_access<ir::Op::atomic_compare_exchange>(access);
}

Handler fence(bool full) {
    return full ? order_memory<std::memory_order_seq_cst> : order_memory<std::memory_order_acq_rel>;
}

}  // namespace kiln::interp::handlers
