// Shows any C# object as a tree, as an editor's inspector does, and edits a struct inside one.

#include <iostream>
#include <kiln/runtime.hpp>

namespace {

void show_object(const kiln::Object& object, const std::string& indent);

void show_value(const std::string& label, const kiln::Type& type, const kiln::Value& value, const std::string& indent) {
    std::cout << indent << label << ':';
    if (type.is_enum()) {
        for (const kiln::Field& choice : type.fields()) {
            std::cout << (choice.get() == value ? " [" + choice.name() + ']' : ' ' + choice.name());
        }
    } else if (value.kind() != kiln::ValueKind::object) {
        std::cout << ' ' << value.to_string();
    }
    std::cout << '\n';
    if (value.kind() == kiln::ValueKind::object) show_object(value.as<kiln::Object>(), indent + "  ");
}

void show_member(const auto& member, const kiln::Object& object, const std::string& indent) {
    if (member.is_static() || !member.is_public()) return;
    std::string label = member.name() + (member.can_write() ? "" : " (read-only)");
    if (const auto range = member.attribute("Range")) {
        label += " (" + range->argument("min")->to_string() + " to " + range->argument("max")->to_string() + ')';
    }
    show_value(label, member.type(), member.get(object), indent);
}

void show_object(const kiln::Object& object, const std::string& indent) {
    const kiln::Type type = object.type();
    if (type.is_array()) {
        for (size_t at = 0; at < object.length(); ++at) {
            show_value(std::to_string(at), *type.element_type(), object.element(at), indent);
        }
        return;
    }
    for (const kiln::Field& field : type.fields()) show_member(field, object, indent);
    for (const kiln::Property& property : type.properties()) {
        if (property.can_read()) show_member(property, object, indent);
    }
    for (const kiln::Method& method : type.methods()) {
        if (method.attribute("Button")) std::cout << indent << '<' << method.name() << ">\n";
    }
}

}  // namespace

int main() {
    kiln::Runtime runtime;
    const kiln::Object room = runtime.load("examples/inspector.cs").create("Room");

    const kiln::Value size = room.get("Size");
    size.as<kiln::Object>().set("Width", kiln::Value(6));
    room.set("Size", size);
    show_object(room, "");
}
