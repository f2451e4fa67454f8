#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "support/memory_account.hpp"
#include "types/corelib_names.hpp"
#include "types/loader.hpp"
#include "types/object.hpp"
#include "vm/options.hpp"

namespace kiln::gc {
class Heap;
}

namespace kiln::vm {

using types::Array;
using types::CoreField;
using types::CoreMethod;
using types::CoreType;
using types::Field;
using types::Known;
using types::Method;
using types::Object;
using types::owner_of;
using types::String;
using types::Type;

class CallTimer;
class Console;
class Debugger;
class DispatchKeys;
class Ending;
class Engine;
class HeapEmbedder;
class Immortals;
class Library;
class Monitors;
class Runtime;
class Safepoints;
class StandIns;
class StubGenerators;
class Threads;
class Unloader;
struct Classes;
struct DeferredErrors;
struct ExceptionReserve;
struct ImportedLibraries;
struct Program;
struct Thread;

namespace marshal {
class Targets;
}

/// Owns a core service of the runtime, whose class may be private to one source file; see vm/service.hpp. The service
/// is made before the rest of the runtime, so its constructor may only store the reference that it is offered.
template <class T>
class Service {
public:
    explicit Service(Runtime& runtime);
    Service(const Service&) = delete;
    Service& operator=(const Service&) = delete;
    ~Service();

    T& operator*() const { return *object_; }

private:
    T* object_;
};

/// State that only some runs need, and only one area knows of; see `Runtime::part`.
class Part {
public:
    virtual ~Part() = default;
};

/// One instance of .NET. Every function that touches objects or runs managed code takes a `Thread` that has entered it.
class Runtime {
public:
    /// Runs no managed code. `library` must outlive it.
    Runtime(Options options, const Library& library);
    Runtime(const Runtime&) = delete;
    Runtime& operator=(const Runtime&) = delete;
    /// Ends the runtime's threads and frees everything.
    ~Runtime();

    const Options& options() const { return options_; }
    const Library& library() const { return library_; }
    MemoryAccount& memory() { return memory_; }
    types::Loader& loader() const { return *loader_; }
    gc::Heap& heap() const { return *heap_; }
    Threads& threads() const { return *threads_; }
    Safepoints& safepoints() const { return *safepoints_; }
    Monitors& monitors() const { return *monitors_; }
    Ending& ending() const { return *ending_; }
    Engine& engine() const { return *engine_; }
    Console& console() const { return *console_; }
    Program& program() const { return *program_; }
    Classes& classes() const { return *classes_; }
    Immortals& immortals() const { return *immortals_; }
    ExceptionReserve& exception_reserve() const { return *exception_reserve_; }
    StandIns& stand_ins() const { return *stand_ins_; }
    StubGenerators& stub_generators() const { return *stub_generators_; }
    DispatchKeys& dispatch_keys() const { return *dispatch_keys_; }
    DeferredErrors& deferred_errors() const { return *deferred_errors_; }
    ImportedLibraries& imported_libraries() const { return *imported_libraries_; }
    marshal::Targets& call_targets() const { return *call_targets_; }
    Unloader& unloader() const { return *unloader_; }

    /// Interrupts each host call that lasts longer. Call it before any thread has entered.
    void set_call_timeout(uint64_t nanoseconds);
    /// Null without a timeout.
    CallTimer* call_timer() const { return call_timer_.get(); }

    /// Null unless the runtime is debuggable. Set it before any thread has entered.
    Debugger* debugger() const { return debugger_; }
    void set_debugger(Debugger& debugger) { debugger_ = &debugger; }

    /// Whether framework code was aborted midway, so that its state may be corrupt.
    bool damaged() const { return damaged_.load(std::memory_order_relaxed); }
    void note_damage() { damaged_.store(true, std::memory_order_relaxed); }

    /// This runtime's one `T`, a `Part` that is made from the runtime on first use. Its destructor may use the core
    /// services, and the parts that were made before it.
    template <class T>
    T& part() {
        static const unsigned index = next_part_index();
        Part* found = parts_[index].load(std::memory_order_acquire);
        if (found == nullptr) found = add_part(index, [](Runtime& self) -> Part* { return new T(self); });
        return static_cast<T&>(*found);
    }

private:
    static constexpr unsigned max_parts = 48;

    static unsigned next_part_index();
    Part* add_part(unsigned index, Part* (*make)(Runtime&));

    Options options_;
    const Library& library_;
    std::atomic<bool> damaged_{false};
    Debugger* debugger_ = nullptr;
    MemoryAccount memory_;

    // The destructor first ends the threads, so that no managed code runs. The members below are then destroyed from
    // the last to the first, each before all that it depends on.

    // Every object, frame and piece of code points to types and methods, and static fields lie in the loader's memory.
    std::unique_ptr<types::Loader> loader_;

    // The heap calls its embedder, which uses the safepoints and the monitors. Those and the timer use the threads.
    std::unique_ptr<Threads> threads_;
    std::unique_ptr<Safepoints> safepoints_;
    std::unique_ptr<Monitors> monitors_;
    std::unique_ptr<Ending> ending_;
    std::unique_ptr<CallTimer> call_timer_;
    std::unique_ptr<HeapEmbedder> heap_embedder_;
    std::unique_ptr<gc::Heap> heap_;

    // Generated code embeds the addresses of objects and of the heap's card table.
    std::unique_ptr<Engine> engine_;

    // These hold objects, handles and methods. None uses another as it is destroyed.
    Service<Console> console_;
    Service<Program> program_;
    Service<Classes> classes_;
    Service<Immortals> immortals_;
    Service<ExceptionReserve> exception_reserve_;
    Service<StandIns> stand_ins_;
    Service<StubGenerators> stub_generators_;
    Service<DispatchKeys> dispatch_keys_;
    Service<DeferredErrors> deferred_errors_;
    Service<ImportedLibraries> imported_libraries_;
    Service<marshal::Targets> call_targets_;
    Service<Unloader> unloader_;

    // Parts may use everything above, and release the host's resources: its functions, descriptors and child processes.
    std::recursive_mutex parts_lock_;
    std::vector<std::unique_ptr<Part>> parts_in_order_;
    std::atomic<Part*> parts_[max_parts]{};
};

inline bool is_in_framework(const Method* method) { return method->assembly()->is_in_framework(); }

}  // namespace kiln::vm
