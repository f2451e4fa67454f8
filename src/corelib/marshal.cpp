// System.Runtime.InteropServices.Marshal and NativeLibrary.

#include <algorithm>

#include "corelib/natives.hpp"
#include "corelib/reflection/reflection.hpp"
#include "os/conventions.hpp"
#include "os/shared_library.hpp"
#include "support/error.hpp"
#include "support/unicode.hpp"
#include "types/names.hpp"
#include "vm/calls/stub_builder.hpp"
#include "vm/interop/converter.hpp"
#include "vm/interop/interop.hpp"
#include "vm/interop/native_libraries.hpp"

namespace kiln::corelib {

namespace {

using vm::marshal::Conversion;
using vm::marshal::Converter;

int32_t get_last_error() { return vm::current_thread().last_pinvoke_error; }
void set_last_error(int32_t error) { vm::current_thread().last_pinvoke_error = error; }

/// As on .NET, a type has a size if its own fields can be marshalled, even if fields nested in them cannot.
const Conversion& layout_of(Thread& thread, Type* type) {
    std::string reason;
    try {
        const Conversion& layout = vm::marshal::layout_conversion(type);
        auto refused = std::ranges::find(layout.fields, Conversion::Kind::refused,
                                         [](const auto& field) { return field.conversion->kind; });
        if (refused == layout.fields.end()) return layout;
        reason = refused->conversion->refusal;
    } catch (const vm::marshal::Unmarshallable& error) {
        reason = error.what();
    }
    raise(thread, "System.ArgumentException",
          fmt::format("Type '{}' cannot be marshaled as an unmanaged structure: {}.", types::full_name(type), reason));
}

int32_t size_of(Thread& thread, QCallTypeHandle handle, Bool /*throw_if_unmarshallable*/) {
    Type* type = handle.type();
    if (type->is_pointer() || type->is_function_pointer()) return sizeof(void*);
    return static_cast<int32_t>(layout_of(thread, type).size);
}

uintptr_t offset_of(Thread& thread, Field* field) {
    for (const vm::marshal::FieldConversion& placed : layout_of(thread, field->owner()).fields) {
        if (placed.field == field) return placed.native_offset;
    }
    raise(thread, "System.ArgumentException", fmt::format("The field '{}' is not marshaled.", field->name()));
}

enum class StructureOperation : int32_t { to_native, to_managed, release };

void convert_structure(Thread& thread, void* managed, void* native, StructureOperation operation, Object** leases,
                       const Conversion* layout) {
    Converter converter(thread, leases);
    switch (operation) {
    case StructureOperation::to_native: return converter.hand_over(*layout, managed, native);
    case StructureOperation::to_managed: return converter.to_managed(*layout, native, managed);
    case StructureOperation::release: Converter::release(*layout, native); std::memset(native, 0, layout->size);
    }
}

void generate_structure_stub(vm::StubBuilder& il) {
    static const Native convert = native<convert_structure>({}, {});
    std::vector<Type*> parameters(il.method->signature().parameters.begin(), il.method->signature().parameters.end());
    parameters.push_back(il.loader().known(Known::native_int));
    il.load_arguments().load_pointer(vm::stub_target(il.method));
    il.call_native(convert, {il.method->signature().result, parameters}).emit(cil::Op::ret);
}

/// The stub is null if the bytes can simply be copied.
Bool get_structure_stub(Thread& thread, TypeHandle handle, types::Callable** stub, size_t* size) {
    if (!vm::marshal::has_layout(handle.type())) return false;
    const Conversion& layout = vm::marshal::layout_conversion(handle.type());
    vm::marshal::check_convertible(layout);
    *size = layout.size;
    *stub = nullptr;
    if (layout.is_copy()) return true;
    types::Loader& loader = thread.runtime.loader();
    Type* byref = loader.byref_to(loader.known(Known::u8));
    Type* const parameters[] = {byref, loader.known(Known::native_int), loader.known(Known::i32), byref};
    *stub = vm::make_stub(thread.runtime, loader.known(Known::object), "MarshalStructure",
                          {loader.known(Known::void_), parameters}, generate_structure_stub,
                          const_cast<Conversion*>(&layout));
    return true;
}

void get_delegate(Thread& thread, void* function, QCallTypeHandle type, OnStack<> result) {
    *result = vm::delegate_for(thread, type.type(), function);
}

void* get_function_pointer(Thread& thread, OnStack<types::Delegate> delegate) {
    return vm::function_pointer_for(thread, *delegate);
}

void prelink(Thread& thread, Method* method) {
    if (method->is_pinvoke()) vm::resolve_import(thread, method);
}

/// kiln raises no structured exceptions.
intptr_t no_structured_exception() { return 0; }

void* load_from_path(Thread& thread, const char16_t* path, Bool required) {
    return vm::load_library_file(thread, unicode::to_utf8(path), required != 0);
}

void* load_by_name(Thread& thread, const char16_t* name, QCallAssembly requester, Bool has_search_path,
                   uint32_t search_path, Bool required) {
    return vm::load_library_for(thread, requester.assembly, unicode::to_utf8(name),
                                has_search_path != 0 ? vm::SearchPath(search_path) : std::nullopt, required != 0);
}

void free_library(Thread& thread, void* library) {
    vm::Blocking blocking(thread);
    if (library != nullptr) close_shared_library(library);
}

void* get_symbol(Thread& thread, void* library, const char16_t* name, Bool required) {
    void* symbol = find_library_symbol(library, unicode::to_utf8(name));
    if (symbol != nullptr || required == 0) return symbol;
    raise(thread, "System.EntryPointNotFoundException",
          fmt::format("Unable to find an entry point named '{}' in {}.", unicode::to_utf8(name),
                      conventions::library_noun));
}

}  // namespace

void add_marshal_natives(Natives& natives) {
    constexpr std::string_view marshal = "System.Runtime.InteropServices.Marshal";
    natives.add({
        leaf(marshal, "GetLastPInvokeError", get_last_error),
        leaf(marshal, "SetLastPInvokeError", set_last_error),
        qcall<size_of>("MarshalNative_SizeOfHelper"),
        qcall<offset_of>("MarshalNative_OffsetOf"),
        qcall<get_structure_stub>("MarshalNative_TryGetStructMarshalStub"),
        qcall<get_delegate>("MarshalNative_GetDelegateForFunctionPointerInternal"),
        qcall<get_function_pointer>("MarshalNative_GetFunctionPointerForDelegateInternal"),
        qcall<prelink>("MarshalNative_Prelink"),
        leaf(marshal, "GetExceptionPointers", no_structured_exception),
        leaf(marshal, "GetExceptionCode", no_structured_exception),
        qcall<load_from_path>("NativeLibrary_LoadFromPath"),
        qcall<load_by_name>("NativeLibrary_LoadByName"),
        qcall<free_library>("NativeLibrary_FreeLib"),
        qcall<get_symbol>("NativeLibrary_GetSymbol"),
    });
}

}  // namespace kiln::corelib
