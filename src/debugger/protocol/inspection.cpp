#include "debugger/protocol/inspection.hpp"

#include <algorithm>

#include "debugger/expressions/evaluator.hpp"
#include "debugger/expressions/operators.hpp"
#include "debugger/values/members.hpp"
#include "debugger/views/display.hpp"
#include "os/files.hpp"
#include "support/error.hpp"
#include "types/source_names.hpp"
#include "vm/exceptions/stack_walk.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::debugger {

void Numbering::describe(const SourceSpan& span, Message& message) const {
    message.set("source", Message::object({{"name", files::name(span.path)}, {"path", span.path}}));
    message.set("line", span.line - line_shift).set("column", span.column - column_shift);
    message.set("endLine", span.end_line - line_shift).set("endColumn", span.end_column - column_shift);
}

Inspection::Handler Inspection::handler_of(std::string_view command) {
    constexpr std::pair<std::string_view, Handler> handlers[] = {
        {"stackTrace", &Inspection::stack_trace},       {"scopes", &Inspection::scopes},
        {"variables", &Inspection::variables},          {"setVariable", &Inspection::set_variable},
        {"evaluate", &Inspection::evaluate_expression}, {"setExpression", &Inspection::set_expression},
        {"exceptionInfo", &Inspection::exception_info},
    };
    for (const auto& [name, handler] : handlers) {
        if (name == command) return handler;
    }
    return nullptr;
}

Message Inspection::stack_trace(const Message& arguments) {
    std::vector<Frame> frames = stack_of(controller_.thread_with(static_cast<uint32_t>(arguments.number("threadId"))));
    add_async_callers(w_, frames);
    const auto start = static_cast<size_t>(arguments.number("startFrame", 0)),
               levels = static_cast<size_t>(arguments.number("levels", 0));
    Message::List described;
    for (size_t i = start; i < frames.size() && (levels == 0 || i < start + levels); ++i) {
        stop_.frames.push_back(frames[i]);
        Message frame =
            Message::object({{"id", stop_.frames.size()}, {"name", frames[i].name}, {"line", 0}, {"column", 0}});
        if (std::optional<SourceSpan> span = source_of(frames[i])) {
            span->path = controller_.client_path(span->path);
            numbering_.describe(*span, frame);
        } else {
            frame.set("presentationHint", "label");
        }
        described.push_back(std::move(frame));
    }
    return Message::object({{"stackFrames", std::move(described)}, {"totalFrames", frames.size()}});
}

/// With no frame named, it is the innermost of the stopped thread.
Frame Inspection::frame_of(const Message& arguments) {
    if (arguments["frameId"].is_null()) {
        const std::vector<Frame> frames = stack_of(controller_.thread_with(stop_.thread));
        return frames.empty() ? Frame{} : frames.front();
    }
    const auto number = static_cast<size_t>(arguments.number("frameId"));
    if (number - 1 >= stop_.frames.size()) fail("there is no frame {}", number);
    return stop_.frames[number - 1];
}

const Item& Inspection::item_in(const Message& arguments) {
    const auto number = static_cast<size_t>(arguments.number("variablesReference"));
    if (number - 1 >= stop_.items.size()) fail("there is no variable {}", number);
    return stop_.items[number - 1];
}

Scope Inspection::scope_in(const Frame& frame) {
    Scope scope = scope_of(w_, frame);
    if (!stop_.exception.is_null()) scope.add("$exception", stop_.exception);
    return scope;
}

Message Inspection::scopes(const Message& arguments) {
    const auto number = static_cast<size_t>(arguments.number("frameId"));
    const Frame frame = frame_of(arguments);
    Message::List described;
    const auto add = [&](const char* name, Item item) {
        item.frame = number;
        stop_.items.push_back(std::move(item));
        described.push_back(
            Message::object({{"name", name}, {"variablesReference", stop_.items.size()}, {"expensive", false}}));
    };
    const Scope scope = scope_in(frame);
    std::vector<Item> locals = items_in(w_, scope);
    if (frame.method != nullptr && frame.interpreted == nullptr && frame.machine.is_null()) {
        locals.push_back({.name = "[Compiled]",
                          .note = frame.shown.empty() ? "this call is machine code, and has kept no variables"
                                                      : "this call is machine code, so its variables cannot be set"});
    }
    add("Locals", {.list = [locals](const Page&) { return locals; }});
    described.back().set("presentationHint", "locals");
    for (Item& statics : statics_of(w_, scope.type)) add("Statics", std::move(statics));
    return Message::object({{"scopes", std::move(described)}});
}

Message Inspection::describe(Item item, const char* value_name) {
    Message described =
        Message::object({{value_name, item.value ? display(w_, *item.value) : item.note}, {"variablesReference", 0}});
    if (item.value) described.set("type", display_type(w_, *item.value));
    if (const std::optional<size_t> count = element_count(w_, item)) described.set("indexedVariables", *count);
    Message hint;
    if (item.is_lazy) hint.set("lazy", true);
    if (!item.assign) hint.set("attributes", Message::List{"readOnly"});
    if (!hint.is_null()) described.set("presentationHint", std::move(hint));
    if (has_children(w_, item)) {
        stop_.items.push_back(std::move(item));
        described.set("variablesReference", stop_.items.size());
    }
    return described;
}

Message Inspection::variables(const Message& arguments) {
    const std::string filter = arguments.text("filter", "");
    const auto start = static_cast<size_t>(arguments.number("start", 0)),
               count = static_cast<size_t>(arguments.number("count", 0));
    const Page page{filter != "named", filter == "named" || (filter.empty() && start == 0 && count == 0), start, count};
    const Item& parent = item_in(arguments);
    const bool has_elements = element_count(w_, parent).has_value();
    Message::List described;
    for (Item& item : children_of(w_, parent, has_elements || !filter.empty() ? page : Page{})) {
        item.frame = parent.frame;
        described.push_back(describe(item, "value").set("name", item.name));
        if (!item.expression.empty()) described.back().set("evaluateName", item.expression);
        if (item.assign) stop_.assignable[{&parent, item.name}] = item;
    }
    return Message::object({{"variables", std::move(described)}});
}

Message Inspection::set_variable(const Message& arguments) {
    const Item& parent = item_in(arguments);
    const std::string& name = arguments.text("name");
    if (!stop_.assignable.contains({&parent, name})) {
        for (const Item& item : children_of(w_, parent, {})) {
            if (item.assign) stop_.assignable[{&parent, item.name}] = item;
        }
    }
    const auto found = stop_.assignable.find({&parent, name});
    if (found == stop_.assignable.end()) fail("there is no variable {} that can be assigned", name);
    const Item& item = found->second;
    const Scope scope = scope_in(parent.frame != 0 ? stop_.frames[parent.frame - 1] : frame_of({}));
    Value value = evaluate(w_, scope, parse_expression(arguments.text("value")));
    item.assign(value);
    if (item.value && item.value->type != nullptr)
        value = item.value->is_variable ? *item.value : convert(w_, value, item.value->type);
    return describe({name, item.expression, value, "", {}, false, item.assign}, "value");
}

Message Inspection::evaluate_expression(const Message& arguments) {
    const std::string& text = arguments.text("expression");
    const Value value = evaluate(w_, scope_in(frame_of(arguments)), parse_expression(text));
    const bool is_plain = text.find_first_of(" +-*/?:<>=&|^%!~") == std::string::npos;
    return describe(item_of(w_, text, is_plain ? text : '(' + text + ')', value), "result");
}

Message Inspection::set_expression(const Message& arguments) {
    const std::string& text = arguments.text("expression");
    const Scope scope = scope_in(frame_of(arguments));
    const Syntax target = parse_expression(text);
    assign(w_, scope, target, evaluate(w_, scope, parse_expression(arguments.text("value"))));
    return describe(item_of(w_, text, text, evaluate(w_, scope, target)), "value");
}

Message Inspection::exception_details(const Value& exception, unsigned depth) {
    Message details = Message::object(
        {{"typeName", std::string(exception.type->name())},
         {"fullTypeName", types::source_name(exception.type)},
         {"stackTrace", vm::format_trace(w_.thread.runtime, vm::exception_trace(w_.thread, exception.object()))}});
    const auto member = [&](const char* name) {
        return w_.actual(read_member(w_, exception.type, exception, name).value_or(Value{}));
    };
    failure_of(w_.thread, [&] {
        details.set("message", to_string(w_, member("Message")));
        if (const Value inner = member("InnerException"); !inner.is_null() && depth != 0)
            details.set("innerException", Message::List{exception_details(inner, depth - 1)});
    });
    return details;
}

Message Inspection::exception_info(const Message& /*arguments*/) {
    constexpr unsigned most_inner_exceptions = 8;
    if (stop_.exception.is_null()) fail("the program has not stopped at an exception");
    const Message details = exception_details(stop_.exception, most_inner_exceptions);
    return Message::object({{"exceptionId", details["fullTypeName"]},
                            {"description", details.text("message", "")},
                            {"breakMode", stop_.cause.is_unhandled ? "unhandled" : "always"},
                            {"details", details}});
}

}  // namespace kiln::debugger
