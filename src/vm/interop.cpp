#include "vm/interop.hpp"

#include <kiln/ffi.hpp>
#include <unordered_map>

#include "importer/lowering.hpp"
#include "support/error.hpp"
#include "support/shared_library.hpp"
#include "types/names.hpp"
#include "vm/invoke.hpp"
#include "vm/program.hpp"
#include "vm/stub_builder.hpp"
#include "vm/threads.hpp"

namespace kiln::vm {

namespace {

struct Interop : Part {
    explicit Interop(Runtime& /*runtime*/) {}
    std::mutex mutex;
    std::unordered_map<std::string, void*> libraries;
    std::unordered_map<const types::Signature*, Caller> callers;
    std::unordered_map<Method*, Callback> entries;
};

std::string c_type(Type* type) {
    if (type->is_void()) return "void";
    constexpr std::string_view scalars[] = {"i8", "u8", "i16", "u16", "i32", "i64", "ptr", "f32", "f64"};
    if (!type->is_struct()) return std::string(scalars[static_cast<size_t>(importer::access_of(type))]);
    std::string text;
    for (Field* field : type->instance_fields()) text += (text.empty() ? "{" : ", ") + c_type(field->type());
    return text.empty() ? "{u8}" : text + '}';
}

Signature c_signature(const types::Signature& signature) {
    std::string parameters;
    for (Type* parameter : signature.parameters) parameters += (parameters.empty() ? "" : ", ") + c_type(parameter);
    return Signature::parse(c_type(signature.result) + '(' + parameters + ')');
}

void* open_library(Thread& thread, Method* method, std::string_view name) {
    Interop& interop = thread.runtime.part<Interop>();
    std::string errors;
    {
        std::lock_guard lock(interop.mutex);
        void*& library = interop.libraries[std::string(name)];
        const std::string& path = method->assembly()->path();
        for (const std::string& folder : {path.substr(0, path.rfind('/') + 1), std::string()}) {
            for (std::string_view suffix : {".so", ""}) {
                if (library == nullptr)
                    library = open_shared_library(fmt::format("{}{}{}", folder, name, suffix), errors);
            }
        }
        if (library != nullptr) return library;
    }
    raise(thread, "System.DllNotFoundException", fmt::format("Unable to load shared library '{}'.\n{}", name, errors));
}

struct Entry {
    Runtime* runtime;
    Method* method;
};

void enter_from_c(void* result, void* const* arguments, void* context) {
    const Entry& entry = *static_cast<Entry*>(context);
    Entered entered(*entry.runtime);
    try {
        invoke(entered.thread(), entry.method, arguments, result);
    } catch (const PendingException&) {
        if (Object* exception = take_pending(entered.thread())) report_unhandled(entered.thread(), exception);
    }
}

}  // namespace

void generate_pinvoke(StubBuilder& il) {
    types::PInvokeImport import = il.method->pinvoke_import();
    void* function =
        find_library_symbol(open_library(il.thread, il.method, import.library), std::string(import.entry_point));
    if (function == nullptr) {
        raise(il.thread, "System.EntryPointNotFoundException",
              fmt::format("Unable to find an entry point named '{}' in shared library '{}'.", import.entry_point,
                          import.library));
    }
    types::Signature signature = il.method->signature();
    for (Type* parameter : signature.parameters) {
        if (parameter->contains_references() && !parameter->is_byref()) {
            raise_unsupported(il.thread, "marshalling " + types::full_name(parameter));
        }
    }
    signature.convention = types::Convention::c;
    signature.suppress_gc_transition =
        il.method->has_attribute("System.Runtime.InteropServices", "SuppressGCTransitionAttribute");
    il.load_arguments().load_pointer(function).emit(cil::Op::calli, signature).emit(cil::Op::ret);
}

const void* native_entry(Runtime& runtime, Method* method) {
    Signature signature = c_signature(method->signature());
    Interop& interop = runtime.part<Interop>();
    std::lock_guard lock(interop.mutex);
    auto [entry, is_new] =
        interop.entries.try_emplace(method, signature, enter_from_c, runtime.loader().keep(Entry{&runtime, method}));
    return entry->second.address();
}

const void* native_caller(Runtime& runtime, const types::Signature& signature) {
    Signature described = c_signature(signature);
    Interop& interop = runtime.part<Interop>();
    std::lock_guard lock(interop.mutex);
    return &interop.callers.try_emplace(&signature, described).first->second;
}

void call_with_structs(Thread& thread, const void* caller, void* function, void* result, void* const* arguments) {
    Blocking blocking(thread);
    (*static_cast<const Caller*>(caller))(function, result, arguments);
}

}  // namespace kiln::vm
