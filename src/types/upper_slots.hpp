#pragma once

#include <atomic>
#include <cstdint>

// What the layers above keep with each type, method, assembly and owner. Every slot starts null and is filled on first
// use, by any thread. This layer never reads one, so it only declares their types.

namespace kiln::ir {
struct Layout;
}

namespace kiln::interp {
struct Code;
}

namespace kiln::vm {
struct ClassState;
struct MethodState;
struct OwnerState;
}  // namespace kiln::vm

namespace kiln::vm::marshal {
struct CallPlan;
struct Layout;
}  // namespace kiln::vm::marshal

namespace kiln::types {

struct Callable;
struct Object;

struct TypeSlots {
    std::atomic<const ir::Layout*> ir_layout;               ///< importer: a struct's scalar fields
    std::atomic<vm::ClassState*> class_state;               ///< vm: the statics, and how far they are initialised
    std::atomic<const vm::marshal::Layout*> native_layout;  ///< vm: how a struct or class is marshalled
    std::atomic<const vm::marshal::CallPlan*> call_plan;    ///< vm: how a delegate's calls are marshalled
};

struct MethodSlots {
    std::atomic<interp::Code*> code;      ///< interp: what it runs
    std::atomic<uintptr_t> inlining;      ///< importer: a tagged word; see `Candidate`
    std::atomic<vm::MethodState*> state;  ///< vm: the implementation, and the progress through the tiers
    std::atomic<Callable*> invoker;       ///< corelib: the stub behind `MethodBase.Invoke`
};

struct AssemblySlots {
    std::atomic<uint8_t> build_kind;       ///< importer: whether it is a Debug build
    std::atomic<bool> is_initialized;      ///< vm: the module initialiser has run
    std::atomic<bool> is_announced;        ///< corelib: `AppDomain.AssemblyLoad` has been raised
    std::atomic<Object*> assembly_object;  ///< corelib: the one `RuntimeAssembly`
    std::atomic<Object*> module_object;    ///< corelib: the one `RuntimeModule`
};

struct OwnerSlots {
    std::atomic<vm::OwnerState*> state;  ///< vm: the objects and the code of a collectible owner
};

}  // namespace kiln::types
