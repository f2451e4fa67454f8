#include "vm/tiering/listing.hpp"

#include <charconv>
#include <cstring>
#include <set>

#include "cil/literals.hpp"
#include "types/source_names.hpp"
#include "vm/calls/native.hpp"
#include "vm/objects/objects.hpp"
#include "vm/threads/thread.hpp"
#include "vm/tiering/compiler.hpp"
#include "vm/tiering/engine.hpp"
#include "vm/tiering/import_environment.hpp"
#include "vm/tiering/method_state.hpp"
#include "vm/tiering/services.hpp"

namespace kiln::vm {

namespace {

using importer::Implementation;
using types::source_name;

std::string object_name(Object* object) {
    constexpr size_t longest = 80;
    if (object->type->is(Known::runtime_type)) return "typeof(" + source_name(type_from(object)) + ')';
    if (!object->type->is(Known::string)) return "(an object of type " + source_name(object->type) + ')';
    const std::u16string_view text = static_cast<String*>(object)->view();
    std::string name;
    cil::append_string(name, {reinterpret_cast<const uint8_t*>(text.data()), 2 * std::min(text.size(), longest)});
    return text.size() > longest ? name + "..." : name;
}

/// Records a name for each address that the importer requests, so that ordinary compilations need not keep names.
class NamingEnvironment final : public ImportEnvironment {
public:
    NamingEnvironment(Thread& thread, Arena& arena, AddressNames& names)
        : ImportEnvironment(thread, arena), names_(names) {}

    const void* helper(importer::Helper which) override {
        return named(ImportEnvironment::helper(which), "kiln::" + std::string(helper_function(which).name));
    }

    const Implementation* implementation(Method* method, bool needed) override {
        const Implementation* found = ImportEnvironment::implementation(method, needed);
        if (found != nullptr && found->kind >= Implementation::Kind::runtime) {
            named(found->source, "native " + source_name(method));
        }
        return found;
    }

    const void* native_entry(Method* method) override {
        return named(ImportEnvironment::native_entry(method), "native entry of " + source_name(method));
    }

    const void* native_caller(const types::Signature& signature, Method* caller) override {
        return named(ImportEnvironment::native_caller(signature, caller), "kiln::native_caller");
    }

    // Nothing is run, so it does not matter when an assembly is loaded.
    bool set_speculating(bool /*speculates*/) override { return false; }
    bool defers_missing_assemblies() override { return true; }

    const void* defer(std::exception_ptr error) override {
        const void* kept = ImportEnvironment::defer(error);
        try {
            std::rethrow_exception(error);
        } catch (const std::exception& cause) {
            std::string name = "error ";
            cil::append_quoted(name, cause.what(), '"');
            return named(kept, name);
        }
    }

    const void* pending_initialization(Type* type) override {
        return named(ImportEnvironment::pending_initialization(type), "is_initialized(" + source_name(type) + ')');
    }

    std::byte* statics(Type* type) override {
        std::byte* block = ImportEnvironment::statics(type);
        if (static_owners_.insert(type).second) name_statics(type, block);
        return block;
    }

private:
    const void* named(const void* address, std::string name) {
        names_.add(address, 0, std::move(name));
        return address;
    }

    void name_statics(Type* type, const std::byte* block) {
        for (const metadata::Token token : type->laid_out_field_tokens()) {
            Field* field = type->field(token);
            if (!field->is_static() || field->is_literal() || field->has_rva() || field->is_thread_static()) continue;
            const std::byte* address = block + field->offset();
            names_.add(address, field->type()->size(), '&' + source_name(field));
            // Code embeds the object in a read-only field as a constant, so name that too.
            if (!field->is_init_only() || !field->type()->is_reference()) continue;
            auto* object = load_unaligned<Object*>(address);
            if (object != nullptr && !object->type->is(Known::string)) named(object, source_name(field));
        }
    }

    AddressNames& names_;
    std::set<Type*> static_owners_;
};

/// Names the field of this assembly whose initial data holds `address`, if any does.
void name_initial_data(types::Assembly& assembly, const uint8_t* address, AddressNames& names) {
    const metadata::Image& image = assembly.image();
    const metadata::Bytes file = image.pe().file();
    if (address < file.data() || address >= file.data() + file.size()) return;
    for (const metadata::Token row : image.rows(metadata::Table::field_rva)) {
        Field* field = assembly.resolve_field(image.field_rva(row).field());
        const metadata::Bytes data = field->rva_data();
        if (address < data.data() || address >= data.data() + data.size()) continue;
        // The compiler names such fields by a long hash of their content.
        constexpr size_t shown_hash = 8;
        const bool is_hashed = field->owner()->name() == "<PrivateImplementationDetails>";
        return names.add(
            data.data(), data.size(),
            is_hashed ? "&data_" + types::plain(field->name().substr(0, shown_hash)) : '&' + source_name(field));
    }
}

void name_constant(Thread& thread, const ir::Inst& constant, AddressNames& names) {
    auto* address = reinterpret_cast<void*>(constant.imm);
    switch (static_cast<ir::Symbol>(constant.aux)) {
    case ir::Symbol::type: return names.add(address, 0, source_name(static_cast<Type*>(address)));
    case ir::Symbol::object: return names.add(address, 0, object_name(static_cast<Object*>(address)));
    case ir::Symbol::method: {
        auto* method = static_cast<Method*>(address);
        if (method->callable_kind != types::CallableKind::method) return;
        names.add(final_code(method), 0, source_name(method));
        return names.add(method, 0, source_name(method));
    }
    case ir::Symbol::static_data:
        for (types::Assembly* assembly : thread.runtime.loader().assemblies()) {
            name_initial_data(*assembly, static_cast<const uint8_t*>(address), names);
        }
        return;
    default: return;
    }
}

/// Names pointers into objects, which the optimiser makes when it folds the address of a constant array's first
/// element.
void name_interiors(const ir::Function& function, AddressNames& names) {
    for (const ir::Inst& inst : function.insts) {
        if (inst.op != ir::Op::constant || static_cast<ir::Symbol>(inst.aux) != ir::Symbol::object) continue;
        auto* object = reinterpret_cast<Object*>(inst.imm);
        const bool has_length = object->type->is_array() || object->type->is(Known::string);
        names.extend(object, object->type->shape().size_for(has_length ? static_cast<Array*>(object)->length : 0));
    }
}

void name_addresses(Thread& thread, const ir::Function& function, AddressNames& names) {
    for (const code::Symbol& stub : thread.runtime.engine().backend().stubs()) names.add(stub.start, 0, stub.name);
    names.add(thread.runtime.heap().cards().cards, 0, "kiln::card_table");
    // The C library picks an implementation of these at load time, and those have no symbols.
    names.add(reinterpret_cast<const void*>(&std::memmove), 0, "memmove");
    names.add(reinterpret_cast<const void*>(&std::memset), 0, "memset");
    for (const ir::Inst& inst : function.insts) {
        if (inst.op == ir::Op::constant) name_constant(thread, inst, names);
    }
    name_interiors(function, names);
}

/// Replaces addresses in IR text with names. The IR printer writes a symbol as its kind and address: "method:0x7f31c0".
std::string with_names(std::string_view ir, const AddressNames& names) {
    constexpr std::string_view lead = ":0x";
    std::string text;
    for (size_t at = 0; (at = ir.find(lead)) != ir.npos;) {
        uint64_t address = 0;
        const char* end = std::from_chars(ir.data() + at + lead.size(), ir.data() + ir.size(), address, 16).ptr;
        const auto length = static_cast<size_t>(end - ir.data());
        const std::string name = names.find(address);
        text.append(ir.substr(0, name.empty() ? length : at + 1)).append(name);
        ir.remove_prefix(length);
    }
    return text += ir;
}

Method* cil_behind(Thread& thread, Method* method) {
    const Implementation* found = find_implementation(thread, method, false);
    if (found == nullptr) return method->has_body() ? method : nullptr;
    return found->kind == Implementation::Kind::cil ? static_cast<Method*>(const_cast<void*>(found->source)) : nullptr;
}

void locate(Thread& thread, const ir::Function& function, const backend::CompiledCode& compiled, MachineCode& listing) {
    for (const ir::Inlinee& inlinee : function.inlinees) {
        auto* method = static_cast<Method*>(inlinee.method);
        const ir::Site& call = function.sites[inlinee.call_site];
        listing.frames.push_back({method, cil_behind(thread, method), call.inlinee, call.il_offset});
    }
    for (const auto [offset, id] : compiled.source_map) {
        const ir::Site& site = function.sites[id];
        listing.positions.push_back({offset, site.inlinee, id != 0 ? std::optional(site.il_offset) : std::nullopt});
    }
}

}  // namespace

MachineCode compile_for_listing(Thread& thread, Method* method, std::string_view ir_after) {
    MachineCode listing;
    Arena arena;
    NamingEnvironment environment(thread, arena, listing.names);
    ir::Function& function = environment.import({.method = method, .optimize = true, .inline_log = &listing.inlining});
    const backend::CompiledCode compiled =
        generate_code(thread, environment, function, {method, ir_after, &listing.ir, true});
    listing.block = code::OwnedBlock(compiled.block);
    listing.size = compiled.code_size;
    name_addresses(thread, function, listing.names);
    listing.ir = with_names(listing.ir, listing.names);
    locate(thread, function, compiled, listing);
    for (const ir::Region& region : function.regions) {
        if (region.kind == ir::Region::Kind::filter) listing.filters.push_back(static_cast<Method*>(region.selector));
    }
    return listing;
}

}  // namespace kiln::vm
