#pragma once

#include <string_view>

#include "debugger/control/controller.hpp"
#include "debugger/protocol/message.hpp"

namespace kiln::debugger {

/// Whether the client counts lines and columns from 1, as kiln does, or from 0.
struct Numbering {
    /// Sets the members that say where a statement is.
    void describe(const SourceSpan& span, Message& message) const;

    uint32_t line_shift = 0, column_shift = 0;  ///< to add to the client's
};

/// Answers the requests that look at a stopped runtime, on the thread that stopped it.
class Inspection {
public:
    /// Each takes the request's arguments, and returns the body of its response.
    using Handler = Message (Inspection::*)(const Message&);
    /// Null for another request.
    static Handler handler_of(std::string_view command);

    Inspection(Controller& controller, Stop& stop, Numbering numbering)
        : controller_(controller), stop_(stop), w_(stop.workspace), numbering_(numbering) {}

private:
    Message stack_trace(const Message& arguments);
    Message scopes(const Message& arguments);
    Message variables(const Message& arguments);
    Message set_variable(const Message& arguments);
    Message evaluate_expression(const Message& arguments);
    Message set_expression(const Message& arguments);
    Message exception_info(const Message& arguments);

    Frame frame_of(const Message& arguments);
    const Item& item_in(const Message& arguments);
    Scope scope_in(const Frame& frame);
    Message describe(Item item, const char* value_name);
    Message exception_details(const Value& exception, unsigned depth);

    Controller& controller_;
    Stop& stop_;
    Workspace& w_;
    const Numbering numbering_;
};

}  // namespace kiln::debugger
