// Type names in the grammar that `Type.GetType` parses.

#include "corelib/reflection/reflection.hpp"

namespace kiln::corelib {
namespace {

constexpr uint32_t with_namespace = 1;
constexpr uint32_t qualified_arguments = 2;
constexpr uint32_t with_assembly = 4;
constexpr size_t max_name_length = 1 << 24;

class NameWriter {
public:
    explicit NameWriter(Thread& thread) : thread_(thread) {}

    void write(Type* type, uint32_t flags) {
        if (text.size() > max_name_length) {
            vm::raise(thread_, "System.OutOfMemoryException", "A type's name is longer than 16 MiB.");
        }
        if (type->is_generic_parameter()) {
            write_escaped(type->name());
        } else if (type->is_function_pointer()) {
            if ((flags & with_namespace) != 0) write_signature(*type->function_signature(), flags);
        } else if (type->is_defined()) {
            write_defined(type, flags);
        } else {
            write(type->element(), flags & ~with_assembly);
            text += types::element_suffix(type);
        }
        if ((flags & with_assembly) == 0) return;
        text += ", " + vm::to_utf8(display_name(thread_, assembly_object(thread_, type->assembly())));
    }

    void write_arguments(TypeList arguments, uint32_t flags) {
        bool qualify = (flags & qualified_arguments) != 0;
        text += '[';
        for (size_t i = 0; i < arguments.size(); ++i) {
            if (i != 0) text += ',';
            if (qualify) text += '[';
            write(arguments[i], qualify ? flags | with_namespace | with_assembly : flags & ~with_assembly);
            if (qualify) text += ']';
        }
        text += ']';
    }

    std::string text;

private:
    void write_escaped(std::string_view name) {
        for (char c : name) {
            if (std::string_view(",[]&*+\\").find(c) != std::string_view::npos) text += '\\';
            text += c;
        }
    }

    /// Loads no enclosing type: an emitted one may not have been created yet.
    void write_path(Type* type) {
        const metadata::Image& image = type->assembly()->image();
        std::vector<metadata::TypeName> path;
        for (Token at = type->token(); at && path.size() < Type::max_nesting; at = image.enclosing_type_of(at)) {
            path.push_back(image.type_name(at));
        }
        for (size_t i = path.size(); i-- > 0;) {
            write_escaped(path[i].name_space);
            if (!path[i].name_space.empty()) text += '.';
            write_escaped(path[i].name);
            if (i != 0) text += '+';
        }
    }

    void write_defined(Type* type, uint32_t flags) {
        if ((flags & with_namespace) == 0) return write_escaped(type->name());
        write_path(type);
        bool hides_parameters = type->is_generic_definition() && (flags & qualified_arguments) != 0;
        if (type->is_generic() && !hides_parameters) write_arguments(type->arguments(), flags);
    }

    void write_signature(const types::Signature& signature, uint32_t flags) {
        write(signature.result, flags & ~with_assembly);
        text += '(';
        for (size_t i = 0; i < signature.parameters.size(); ++i) {
            if (i != 0) text += ", ";
            write(signature.parameters[i], flags & ~with_assembly);
        }
        text += ')';
    }

    Thread& thread_;
};

}  // namespace

std::string format_type(Thread& thread, Type* type, uint32_t flags) {
    NameWriter writer(thread);
    writer.write(type, flags);
    return std::move(writer.text);
}

std::string format_arguments(Thread& thread, TypeList arguments, uint32_t flags) {
    NameWriter writer(thread);
    writer.write_arguments(arguments, flags);
    return std::move(writer.text);
}

}  // namespace kiln::corelib
