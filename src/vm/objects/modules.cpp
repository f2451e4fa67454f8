#include "vm/objects/modules.hpp"

#include <algorithm>

#include "vm/objects/statics.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::vm {

namespace {

class ModuleFinder {
public:
    explicit ModuleFinder(Runtime& runtime) : runtime_(runtime) {}

    void add(Type* type, unsigned depth = 0) {
        for (Type* level = type; level != nullptr && level->is_defined(); level = level->parent())
            add(*level->assembly());
        if (!type->is_generic() || (depth >= usual_depth && !is_new(type))) return;
        for (Type* argument : type->arguments()) add(argument, depth + 1);
    }

    std::vector<Type*> pending;

private:
    /// Beyond this, arguments that share their own arguments could take exponential time.
    static constexpr unsigned usual_depth = 3;

    bool is_new(Type* type) {
        if (std::ranges::find(seen_, type) != seen_.end()) return false;
        seen_.push_back(type);
        return true;
    }

    void add(types::Assembly& assembly) {
        if (is_module_initialized(runtime_, &assembly)) return;
        if (std::ranges::count(pending, assembly.global_type()) == 0) pending.push_back(assembly.global_type());
    }

    Runtime& runtime_;
    std::vector<Type*> seen_;
};

}  // namespace

std::vector<Type*> pending_modules(Runtime& runtime, Type* type) {
    ModuleFinder finder(runtime);
    finder.add(type);
    return std::move(finder.pending);
}

std::vector<Type*> pending_modules(Runtime& runtime, Method* method) {
    ModuleFinder finder(runtime);
    finder.add(method->owner());
    for (Type* argument : method->arguments()) finder.add(argument);
    return std::move(finder.pending);
}

void initialize_modules(Thread& thread, Type* type) {
    for (Type* module : pending_modules(thread.runtime, type)) initialize_class(thread, module);
}

void initialize_modules(Thread& thread, Method* method) {
    for (Type* module : pending_modules(thread.runtime, method)) initialize_class(thread, module);
}

void initialize_with_modules(Thread& thread, Type* type) {
    initialize_modules(thread, type);
    initialize_class(thread, type);
}

}  // namespace kiln::vm
