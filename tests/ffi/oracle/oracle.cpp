// Passes random values between kiln's stubs and code from the C compiler, both ways, for each signature that
// generate.py wrote. Every value ends at an inaccessible page, so a stub that touches one byte too many crashes.

#include "oracle.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#endif

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <kiln/ffi.hpp>
#include <vector>

void* oracle_result;

namespace {

using Bytes = std::vector<unsigned char>;

constexpr size_t max_values = 256;
constexpr size_t room_for_value = 64 << 10;
constexpr unsigned char canary = 0xA5;

const OracleCase* current;
std::vector<Bytes> received;

void require(bool condition, const char* what, size_t index = 0) {
    if (condition) return;
    std::fprintf(stderr, "%s: %s (%zu)\n", current->signature, what, index);
    std::exit(1);
}

/// The end of the accessible memory for the nth value.
unsigned char* end_of_room(size_t n) {
    static auto* rooms = [] {
#ifdef _WIN32
        auto* start = static_cast<unsigned char*>(
            VirtualAlloc(nullptr, max_values * 2 * room_for_value, MEM_RESERVE, PAGE_NOACCESS));
        for (size_t i = 0; i < max_values; ++i) {
            VirtualAlloc(start + 2 * i * room_for_value, room_for_value, MEM_COMMIT, PAGE_READWRITE);
        }
#else
        auto* start = static_cast<unsigned char*>(
            mmap(nullptr, max_values * 2 * room_for_value, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        for (size_t i = 0; i < max_values; ++i) {
            mprotect(start + 2 * i * room_for_value, room_for_value, PROT_READ | PROT_WRITE);
        }
#endif
        return start;
    }();
    return rooms + (2 * n + 1) * room_for_value;
}

bool same(const OracleType& type, const void* expected, Bytes actual) {
    Bytes wanted(static_cast<const unsigned char*>(expected), static_cast<const unsigned char*>(expected) + type.size);
    if (actual.size() != type.size) return false;
    if (type.clear_padding != nullptr) {
        type.clear_padding(wanted.data());
        type.clear_padding(actual.data());
    }
    return wanted == actual;
}

class Trial {
public:
    explicit Trial(const OracleCase& test)
        : test_(test), signature_(kiln::Signature::parse(test.signature, kiln::Abi::ORACLE_CONVENTION)) {
        require(signature_.result_size() == result_type().size, "size of the result");
        result_.resize(result_type().size);
        randomize(result_.data(), result_.size());
        oracle_result = result_.data();
        for (size_t i = 0; test.types[i + 1] != nullptr; ++i) {
            size_t size = test.types[i + 1]->size;
            require(signature_.parameter_size(i) == size, "size of a parameter", i);
            arguments_.push_back(randomize(end_of_room(i + 1) - size, size));
        }
    }

    void check_caller() {
        unsigned char* result = end_of_room(0) - result_.size();
        std::memset(result - 1, canary, result_.size() + 1);
        received.clear();
        kiln::Caller caller(signature_);
        caller(test_.callee, result, arguments_.data());
        check_arguments("argument from a caller");
        require(same(result_type(), result_.data(), Bytes(result, end_of_room(0))), "result to a caller");
        require(result[-1] == canary, "byte before the result");
    }

    void check_callback() {
        received.clear();
        kiln::Callback callback(signature_, handle, this);
        require(kiln::Callback::context_of(callback.address()) == this, "context");
        test_.call(callback.address(), arguments_.data());
        if (!result_.empty()) {
            require(same(result_type(), result_.data(), received.back()), "result from a callback");
            received.pop_back();
        }
        check_arguments("argument to a callback");
    }

    void check_listing() const {
        std::string listing = kiln::Caller(signature_).listing();
        require(listing.starts_with("L0000: push") || listing.starts_with("L0000: stp"), "start of the listing");
        require(listing.ends_with(": ret\n") || listing.ends_with("pc}\n"), "end of the listing");
    }

private:
    /// A one-byte value may be a `bool`; wider ones cover the sign bit.
    void* randomize(unsigned char* bytes, size_t size) const {
        for (size_t i = 0; i < size; ++i) bytes[i] = static_cast<unsigned char>(std::rand());
        if (size == 1 && std::strstr(test_.signature, "bool") != nullptr) bytes[0] &= 1;
        return bytes;
    }

    static void handle(void* result, void* const* arguments, void* context) {
        const Trial& trial = *static_cast<const Trial*>(context);
        for (size_t i = 0; i < trial.arguments_.size(); ++i)
            oracle_receive(arguments[i], trial.test_.types[i + 1]->size);
        std::copy(trial.result_.begin(), trial.result_.end(), static_cast<unsigned char*>(result));
    }

    const OracleType& result_type() const { return *test_.types[0]; }

    void check_arguments(const char* what) const {
        require(received.size() == arguments_.size(), "number of arguments", received.size());
        for (size_t i = 0; i < received.size(); ++i) {
            require(same(*test_.types[i + 1], arguments_[i], received[i]), what, i);
        }
    }

    const OracleCase& test_;
    kiln::Signature signature_;
    Bytes result_;
    std::vector<void*> arguments_;
};

}  // namespace

ORACLE_ABI void oracle_receive(const void* value, size_t size) {
    alignas(2 * sizeof(void*)) char local = 0;
    volatile auto address = reinterpret_cast<uintptr_t>(&local);
    require(address % (2 * sizeof(void*)) == 0, "alignment of the stack");
    received.emplace_back(static_cast<const unsigned char*>(value), static_cast<const unsigned char*>(value) + size);
}

ORACLE_ABI void oracle_receive_widened(int32_t value, size_t size, int is_signed) {
    int32_t values = 1 << (8 * size);
    int32_t lowest = is_signed != 0 ? -values / 2 : 0;
    require(value >= lowest && value < lowest + values, "extension of a narrow integer");
    oracle_receive(&value, size);
}

int main() {
    for (current = oracle_cases; current != oracle_cases + oracle_case_count; ++current) {
        Trial trial(*current);
        trial.check_caller();
        trial.check_callback();
        if (current == oracle_cases) trial.check_listing();
    }
    std::printf("%zu signatures agree with the C compiler in both directions\n", oracle_case_count);
}
