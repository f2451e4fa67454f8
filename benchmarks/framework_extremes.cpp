// Finds how near the shared framework comes to each limit of docs/limits.md.

#include <fmt/core.h>

#include <algorithm>
#include <kiln/sdk.hpp>
#include <map>

#include "corelib/library.hpp"
#include "importer/clause_map.hpp"
#include "os/files.hpp"
#include "types/names.hpp"
#include "vm/threads/threads.hpp"
#include "vm/tiering/import_environment.hpp"

namespace {

using namespace kiln;
using metadata::Table;
using types::Type;

/// The length of the longest path from `type` along `next`.
template <class Next>
size_t depth_of(Type* type, const Next& next) {
    size_t deepest = 0;
    for (Type* part : next(type)) deepest = std::max(deepest, 1 + depth_of(part, next));
    return deepest;
}

std::vector<Type*> unless_null(Type* type) { return type != nullptr ? std::vector{type} : std::vector<Type*>(); }

std::vector<Type*> parts_of(Type* type) {
    if (!type->is_defined()) return unless_null(type->element());
    return {type->arguments().begin(), type->arguments().end()};
}

std::vector<Type*> structs_in(Type* type) {
    std::vector<Type*> structs;
    for (types::Field* field : type->instance_fields()) {
        if (field->type()->is_struct()) structs.push_back(field->type());
    }
    return structs;
}

class Survey {
public:
    explicit Survey(vm::Thread& thread) : thread_(thread) {}

    void add(types::Assembly& assembly) {
        const metadata::Image& image = assembly.image();
        place_ = assembly.name();
        for (unsigned table = 0; table < metadata::table_count; ++table) {
            note("rows of a table", image.row_count(static_cast<Table>(table)));
        }
        for (metadata::Token token : image.rows(Table::type_def)) add(assembly.resolve_type(token));
        for (metadata::Token token : image.rows(Table::method_def)) add(assembly.resolve_method(token));
    }

    void print() const {
        for (const auto& [what, record] : records_) fmt::print("{:>9} {}: {}\n", record.first, what, record.second);
    }

private:
    void note(std::string_view what, size_t value) {
        if (auto& record = records_[what]; value > record.first) record = {value, place_};
    }

    void note_use(Type* type) {
        note("levels of arguments and elements", depth_of(type, parts_of));
        note("dimensions", type->rank());
        if (type->is_array()) note("bytes of an element", type->element()->size());
    }

    void add(Type* type) {
        place_ = types::full_name(type);
        note("base classes", depth_of(type, [](Type* each) { return unless_null(each->parent()); }));
        note("enclosing types", depth_of(type, [](Type* each) { return unless_null(each->enclosing()); }));
        note("levels of interfaces", depth_of(type, [](Type* each) { return each->interfaces(); }));
        note("levels of structs", depth_of(type, structs_in));
        note("interfaces", type->interfaces().size());
        note("virtual slots", type->slot_count());
        note("generic parameters", type->arguments().size());
        note("bytes of a value or instance", type->field_layout().bytes.size);
        for (metadata::Token token : type->field_tokens()) note_use(type->field(token)->type());
    }

    void add(types::Method* method) {
        place_ = types::qualified_name(method);
        note("parameters", method->signature().parameters.size());
        note("generic parameters", method->generic_count());
        for (Type* parameter : method->signature().parameters) note_use(parameter);
        if (!method->has_body()) return;
        for (const types::Local& local : method->locals()) note_use(local.type);
        metadata::MethodBody body = method->body();
        note("locals", method->locals().size());
        note("bytes of code", body.code.size());
        note("exception clauses", body.clauses.size());
        Arena arena;
        importer::ClauseMap clauses(body.clauses, body.code.size(), arena);
        for (uint32_t bound : clauses.bounds()) note("levels of clauses", clauses.around(bound).size());
        if (!method->is_open()) add_import(method);
    }

    void add_import(types::Method* method) {
        Arena arena;
        const ir::Function& function =
            vm::ImportEnvironment(thread_, arena).import({.method = method, .optimize = true});
        note("bytes to translate a method", arena.reserved());
        note("regions, with copies", function.regions.size());
        size_t frame = 0;
        for (const ir::Slot& slot : function.slots) frame += slot.layout->size;
        note("bytes of variables", frame);
    }

    vm::Thread& thread_;
    std::string place_;
    std::map<std::string_view, std::pair<size_t, std::string>> records_;
};

}  // namespace

int main() {
    vm::Options options{.framework_directory = find_framework()};
    vm::Runtime runtime(options, corelib::library);
    vm::Entered entered(runtime);
    Survey survey(entered.thread());
    for (const std::string& file : files::list(options.framework_directory)) {
        if (file.ends_with(".dll")) survey.add(*runtime.loader().load_file(options.framework_directory + "/" + file));
    }
    survey.print();
}
