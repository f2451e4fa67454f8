#pragma once

#include <exception>
#include <vector>

#include "ir/profile.hpp"
#include "types/loader.hpp"
#include "types/object.hpp"

namespace kiln::importer {

/// Stands for `PlatformNotSupportedException`.
class Unsupported : public Error {
public:
    using Error::Error;
};

/// Such a method is neither inlined nor inlined into, and no optional pass touches it.
inline bool forbids_optimization(const types::Method* method) {
    return (method->impl_flags() & metadata::method_impl_flags::no_optimization) != 0;
}

/// CIL that the runtime made. The row of each token is one more than an index into `entities`, which holds a `Type*`,
/// `Method*`, `Field*`, `const Signature*` or, for `ldstr`, `const Bytes*` as the token's table says.
struct StubBody {
    metadata::Bytes code;
    std::span<const metadata::ExceptionClause> clauses;
    std::span<const types::Local> locals;
    std::span<const void* const> entities;
};

struct Implementation {
    enum class Kind : uint8_t {
        cil,   ///< `source` is the `Method` whose CIL it is
        stub,  ///< `source` is a `StubBody`
        /// `source` is a C function of the ThreadState and of every argument's bytes, as 64-bit words. A result of up
        /// to eight bytes comes as a word, and a larger one through a pointer that is passed last.
        runtime,
        leaf,  ///< `source` is a C function of scalars, as for `ir::Op::call_leaf`
        pure,  ///< likewise, as for `ir::Op::call_pure`
    };
    Kind kind;
    const void* source;
};

/// Functions of the `runtime` kind that imported code calls, by their parameters and result.
enum class Helper : uint8_t {
    throw_object,          // (exception)
    rethrow,               // (exception)
    unwrap_thrown,         // (exception) -> what was thrown, if the exception only wraps that
    resume_unwinding,      // (caught, caught_by)
    throw_deferred,        // (what `defer` gave)
    throw_invalid_cast,    // (object, type)
    throw_null_target,     // ()
    allocate_finalizable,  // (type) -> object
    check_unbox,           // (object, type)
    check_array_store,     // (array, value)
    new_array,             // (constructor, address of its i32 arguments) -> array
    bind_delegate,         // (delegate, target, Callable)
    thread_statics,        // (type) -> block
    runtime_type,          // (type) -> RuntimeType
    method_info,           // (method) -> what a RuntimeMethodHandle holds
    field_info,            // (field) -> what a RuntimeFieldHandle holds
    tail_call,             // (Callable, TailCallSite, address of its block, address of a word for each result)
    call_with_structs,     // (what `native_caller` gave, function, result address, address of argument addresses)
};

/// What a delegate holds for a method. If `auxiliary` is set, the delegate is its own target.
struct DelegateBinding {
    types::Callable* method;
    types::Callable* auxiliary;
};

/// What importing needs from the runtime. Any of these may throw the errors of types/errors.hpp.
class Environment {
public:
    virtual types::Loader& loader() = 0;
    virtual const void* helper(Helper which) = 0;
    /// Called now and then during a long import, which it may end by throwing.
    virtual void checkpoint() {}

    /// Unless `needed`, nothing is given where finding out is costly or can fail, as for a P/Invoke.
    virtual const Implementation* implementation(types::Method* method, bool needed) = 0;
    /// Null if the method has never been interpreted. Valid until the import ends.
    virtual const ir::Profile* profile(types::Method* method) = 0;
    /// Declares that `method` will be the key of an `ir::Op::lookup`, whose other keys are types.
    virtual void add_dispatch_key(types::Method* method) = 0;
    /// The method that runs a clause's filter.
    virtual types::Method* filter(types::Method* method, uint32_t clause) = 0;
    /// Whether its handlers receive a thrown object that is no exception as it is, rather than wrapped.
    virtual bool catches_unwrapped(types::Method* /*method*/) { return false; }
    /// The C function that leads to an `UnmanagedCallersOnly` method.
    virtual const void* native_entry(types::Method* method) = 0;
    virtual const void* native_caller(const types::Signature& signature, types::Method* caller) = 0;
    virtual DelegateBinding bind_delegate(types::Type* delegate, types::Method* method) = 0;
    /// Keeps an error until the code that needs what failed is reached.
    virtual const void* defer(std::exception_ptr error) = 0;

    /// These objects live as long as the runtime.
    virtual types::Object* string_literal(metadata::Bytes utf16) = 0;
    virtual types::Object* runtime_type(types::Type* type) = 0;

    virtual std::byte* statics(types::Type* type) = 0;
    /// Into `ThreadState::static_blocks`.
    virtual uint32_t thread_statics_index(types::Type* type) = 0;
    /// The byte that `ir::Op::initialize` tests, or null if the type needs no initialising any more.
    virtual const void* pending_initialization(types::Type* type) = 0;
    /// The `<Module>` types to initialise before using a type or running a method.
    virtual std::vector<types::Type*> pending_modules(types::Type* /*type*/) { return {}; }
    virtual std::vector<types::Type*> pending_modules(types::Method* /*method*/) { return {}; }

    /// See `Speculation`. Gives the previous setting.
    virtual bool set_speculating(bool /*speculates*/) { return false; }

    /// Whether a missing assembly fails only the instruction of `method` that needs it. Else it fails the import.
    virtual bool defers_missing_assemblies(types::Method* /*method*/) { return true; }

    /// Callees whose CIL needs an assembly that is not loaded yet, which this import therefore does not inline.
    std::vector<const types::Method*> unready_callees;

protected:
    ~Environment() = default;
};

/// While one lives, what is read may never run. An assembly whose loading the program could notice is then not loaded,
/// and `types::MissingAssembly` is thrown in its place.
class Speculation {
public:
    explicit Speculation(Environment& environment)
        : environment_(environment), outer_(environment.set_speculating(true)) {}
    Speculation(const Speculation&) = delete;
    Speculation& operator=(const Speculation&) = delete;
    ~Speculation() { environment_.set_speculating(outer_); }

private:
    Environment& environment_;
    bool outer_;
};

}  // namespace kiln::importer
