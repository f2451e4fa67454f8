// The public interface on the host. The oracle folder compares every convention with the C compiler.

#include <gtest/gtest.h>

#include <cstdio>
#include <kiln/ffi.hpp>

#if defined(__x86_64__)
#include "code/x64_emitter.hpp"
#endif

namespace kiln {
namespace {

template <class T>
T& argument(void* const* arguments, size_t index) {
    return *static_cast<T*>(arguments[index]);
}

TEST(Caller, CallsAVariadicLibraryFunction) {
    char text[32];
    char* buffer = text;
    size_t size = sizeof text;
    const char* format = "%.1f %d";
    double real = 2.5;
    int integer = -7;
    void* arguments[] = {&buffer, &size, &format, &real, &integer};
    int length = 0;
    Caller(Signature::parse("i32(ptr, u64, ptr, ..., f64, i32)"))(reinterpret_cast<void*>(&snprintf), &length,
                                                                  arguments);
    EXPECT_STREQ(text, "2.5 -7");
    EXPECT_EQ(length, 6);
}

#if defined(__x86_64__)
struct Triple {
    int64_t values[3];
};

[[gnu::ms_abi]] int64_t overwrite(Triple triple) { return std::exchange(triple.values[2], 0); }

TEST(Caller, GivesAWin64CalleeItsOwnCopy) {
    Triple triple{{1, 2, 3}};
    void* arguments[] = {&triple};
    int64_t result = 0;
    Caller(Signature::parse("i64({i64[3]})", Abi::win64))(reinterpret_cast<void*>(&overwrite), &result, arguments);
    EXPECT_EQ(result, 3);
    EXPECT_EQ(triple.values[2], 3);
    EXPECT_EQ(arguments[0], &triple);
}

TEST(Caller, ExtendsSmallIntegersAsClangExpects) {
    int8_t small = -2;
    void* arguments[] = {&small};
    int result = 0;
    Caller(Signature::parse("i32(i8)"))(reinterpret_cast<void*>(+[](int wide) { return wide; }), &result, arguments);
    EXPECT_EQ(result, -2);
}
#endif

TEST(Caller, RefusesAnotherProcessorsConvention) {
    EXPECT_THROW(Caller(Signature::parse("void()", host_abi == Abi::aarch64 ? Abi::sysv : Abi::aarch64)), Error);
}

void add_to_context(void* result, void* const* arguments, void* context) {
    *static_cast<double*>(result) =
        argument<int>(arguments, 0) + argument<float>(arguments, 1) + *static_cast<int*>(context);
}

TEST(Callback, IsACFunctionThatKnowsItsContext) {
    int context = 100;
    void* address = nullptr;
    {
        Callback callback(Signature::parse("f64(i32, f32)"), add_to_context, &context);
        address = callback.address();
        EXPECT_EQ(reinterpret_cast<double (*)(int, float)>(address)(20, 0.5F), 120.5);
        EXPECT_EQ(Callback::context_of(address), &context);
        EXPECT_FALSE(Callback::context_of(static_cast<char*>(address) + 1));
    }
    EXPECT_FALSE(Callback::context_of(address));
    EXPECT_FALSE(Callback::context_of(nullptr));
    Callback without(Signature::parse("void()"), add_to_context);
    EXPECT_EQ(Callback::context_of(without.address()), std::optional<void*>(nullptr));
}

#if defined(__x86_64__)
/// What Win64 preserves: rbx, rbp, rdi, rsi, r12-r15, then xmm6-15.
using Preserved = std::array<uint64_t, 8 + 20>;

/// A function that loads those registers from its argument, calls `target`, and stores them back.
code::OwnedBlock between_marked_registers(void* target) {
    code::X64Emitter a;
    const Xbyak::Reg64 integers[] = {a.rbx, a.rbp, a.rdi, a.rsi, a.r12, a.r13, a.r14, a.r15};
    for (const Xbyak::Reg64& reg : integers) a.push(reg);
    a.push(a.rdi);
    a.sub(a.rsp, 32);
    a.mov(a.rax, a.rdi);
    for (int n = 0; n < 8; ++n) a.mov(integers[n], a.ptr[a.rax + 8 * n]);
    for (int n = 0; n < 10; ++n) a.movups(Xbyak::Xmm(6 + n), a.ptr[a.rax + 64 + 16 * n]);
    a.mov(a.rax, reinterpret_cast<uintptr_t>(target));
    a.call(a.rax);
    a.add(a.rsp, 32);
    a.pop(a.rax);
    for (int n = 0; n < 8; ++n) a.mov(a.ptr[a.rax + 8 * n], integers[n]);
    for (int n = 0; n < 10; ++n) a.movups(a.ptr[a.rax + 64 + 16 * n], Xbyak::Xmm(6 + n));
    for (int n = 7; n >= 0; --n) a.pop(integers[n]);
    a.ret();
    return code::OwnedBlock(a.finish());
}

TEST(Callback, PreservesWhatWin64Requires) {
    code::X64Emitter a;
    for (int n = 0; n < 16; ++n) a.pxor(Xbyak::Xmm(n), Xbyak::Xmm(n));
    a.xor_(a.edi, a.edi);
    a.xor_(a.esi, a.esi);
    a.ret();
    code::OwnedBlock clobber(a.finish());
    Callback callback(Signature::parse("void()", Abi::win64), reinterpret_cast<Callback::Handler>(clobber.entry()));
    Preserved marks;
    for (size_t i = 0; i < marks.size(); ++i) marks[i] = 0x0123456789ABCDEF * (i + 1);
    Preserved seen = marks;
    reinterpret_cast<void (*)(Preserved*)>(between_marked_registers(callback.address()).entry())(&seen);
    EXPECT_EQ(seen, marks);
}

TEST(Listing, ShowsTheStub) {
    std::string listing = Caller(Signature::parse("i8(f32)")).listing();
    EXPECT_TRUE(listing.starts_with("L0000: push rbp\n")) << listing;
    EXPECT_NE(listing.find("movss xmm0"), std::string::npos) << listing;
    EXPECT_TRUE(listing.ends_with(": ret\n")) << listing;
}
#endif

}  // namespace
}  // namespace kiln
