#include "interp/chaining.hpp"

#include "interp/step.hpp"

namespace kiln::interp {

namespace {

[[gnu::noinline]] Ip copy_word(Ip ip, std::byte* base) { return give(ip, base, read<uint64_t>(base, ip->a)); }

[[gnu::noinline]] Ip note_stack(Ip ip, std::byte* base) {
    write(base, ip->to, __builtin_frame_address(0));
    return nullptr;
}

[[gnu::noinline]] uintptr_t stack_at_end(Ip start) {
    Ip volatile unknown = start;  // or the compiler might call the handlers directly
    std::byte word[sizeof(uint64_t)] = {};
    drive(unknown, word);
    return read<uintptr_t>(word, 0);
}

}  // namespace

bool handlers_nest() {
    static constexpr Instruction code[] = {{copy_word}, {note_stack}};
    static const bool nest = stack_at_end(&code[0]) != stack_at_end(&code[1]);
    return nest;
}

Ip handlers::unnest(Ip ip, std::byte* /*base*/) { return ip + 1; }

}  // namespace kiln::interp
