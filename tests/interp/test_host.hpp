#pragma once

#include <initializer_list>
#include <optional>
#include <utility>

#include "interp/interpreter.hpp"

namespace kiln::interp {

/// A runtime of one thread, whose only exceptions are traps, and whose innermost region catches them.
class TestHost final : public Host, public ir::ThreadState {
public:
    TestHost() {
        services.trap = [](ir::ThreadState* thread, ir::Trap trap) {
            static_cast<TestHost*>(thread)->trap_ = trap;
            thread->pending = thread;
        };
    }

    int64_t run(Code& code, std::initializer_list<int64_t> arguments) {
        uint64_t results[ir::max_results] = {};
        interp::run(*this, *this, code, reinterpret_cast<const uint64_t*>(arguments.begin()), results);
        return static_cast<int64_t>(results[0]);
    }

    std::optional<ir::Trap> take_trap() {
        pending = nullptr;
        return std::exchange(trap_, std::nullopt);
    }

    /// Every callee gives the sum of its arguments.
    void call(ir::ThreadState&, types::Callable&, const ir::Signature& signature, const uint64_t* arguments,
              uint64_t* results) override {
        for (size_t i = 0; i < signature.parameters.size(); ++i) results[0] += arguments[i];
    }

    /// Finishes the activation by returning its first slot.
    bool replace(ir::ThreadState&, Frame& frame, uint64_t* results) override {
        results[0] = load_unaligned<uint64_t>(frame.base + slot_offset(*frame.code, 0));
        return true;
    }

    ir::RegionId unwind(ir::ThreadState&, Frame& frame) override {
        ir::RegionId region = sites(*frame.code)[current_site(frame)].region;
        if (region != ir::no_region) pending = nullptr;
        return region;
    }

    /// Every operation gives its first operand.
    ir::VectorRoutine vector_routine(const ir::VectorOperation&) override {
        return [](void* result, const void* a, const void*, const void*) { std::memmove(result, a, 16); };
    }

private:
    std::optional<ir::Trap> trap_;
};

}  // namespace kiln::interp
