#include "debugger/protocol/session.hpp"

#include <optional>
#include <utility>

#include "support/error.hpp"
#include "vm/threads/safepoints.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::debugger {
namespace {

constexpr int64_t usual_timeout_milliseconds = 3000;

std::optional<StepKind> step_kind_of(std::string_view command) {
    if (command == "next") return StepKind::over;
    if (command == "stepIn") return StepKind::in;
    if (command == "stepOut") return StepKind::out;
    return std::nullopt;
}

std::vector<std::string> names_in(std::string_view list) {
    std::vector<std::string> names;
    for (size_t start = 0; (start = list.find_first_not_of(", ", start)) != list.npos; start += names.back().size())
        names.emplace_back(list.substr(start, list.find_first_of(", ", start) - start));
    return names;
}

}  // namespace

void Session::serve() {
    runtime_.safepoints().set_exempt(true);
    connection_.serve([&](const Message& request) { return handle(request); });
    controller_.detach();
    connection_.shut_down();
}

/// A client that does not read must not hold up a collection.
void Session::send(Message message) {
    std::optional<vm::Blocking> blocking;
    if (Thread* thread = vm::current_thread_if_any()) blocking.emplace(*thread);
    connection_.send(std::move(message));
}

bool Session::handle(const Message& request) {
    const std::string& command = request.text("command");
    const Message& arguments = request["arguments"];
    const auto answer_inside = [&](const std::function<Message()>& answer) {
        Message body;
        {
            const vm::Entered entered(runtime_);
            if (const std::string failure = failure_of(entered.thread(), [&] { body = answer(); }); !failure.empty())
                throw Error(failure);
        }
        send(response_to(request, std::move(body)));
    };
    if (command == "disconnect") {
        controller_.detach();
        send(response_to(request));
        return false;
    }
    if (command == "attach") {
        attach(request);
    } else if (!is_attached_) {
        fail("the first request must be `attach`");
    } else if (command == "setBreakpoints") {
        answer_inside([&] { return set_breakpoints(arguments); });
    } else if (command == "setExceptionBreakpoints") {
        set_exception_breakpoints(arguments);
        send(response_to(request));
    } else if (command == "threads") {
        answer_inside([&] { return threads(); });
    } else if (command == "configurationDone" || command == "pause") {
        // The response must come before the event that says that the program has stopped.
        const auto thread = static_cast<uint32_t>(arguments.number("threadId", 0));
        send(response_to(request));
        const vm::Entered entered(runtime_);
        if (command == "pause") return controller_.pause(thread), true;
        if (std::exchange(stops_at_entry_, false)) controller_.stop_soon("entry");
        handshake_.configured();
    } else if (const Inspection::Handler handler = Inspection::handler_of(command)) {
        when_stopped(request, [this, handler](Stop& stop, const Message& given) {
            return (Inspection(controller_, stop, numbering_).*handler)(given);
        });
    } else if (const std::optional<StepKind> kind = step_kind_of(command); kind || command == "continue") {
        when_stopped(request, [this, kind](Stop& stop, const Message& given) {
            if (kind)
                controller_.step(stop, controller_.thread_with(static_cast<uint32_t>(given.number("threadId"))), *kind);
            controller_.resume();
            return kind ? Message() : Message::object({{"allThreadsContinued", true}});
        });
    } else {
        fail("kiln does not support the request `{}`", command);
    }
    return true;
}

void Session::attach(const Message& request) {
    if (is_attached_) fail("this session is attached already");
    const Message& arguments = request["arguments"];
    numbering_ = {arguments.flag("linesStartAt1", true) ? 0U : 1U, arguments.flag("columnsStartAt1", true) ? 0U : 1U};
    stops_at_entry_ = arguments.flag("stopAtEntry", false);
    const auto timeout = static_cast<uint64_t>(arguments.number("evaluationTimeout", usual_timeout_milliseconds));
    if (arguments.flag("isLaunched", false)) handshake_.wait_for_host();
    {
        const vm::Entered entered(runtime_);
        controller_.attach(entered.thread(), shared_from_this(), timeout * nanoseconds_per_millisecond);
    }
    is_attached_ = true;
    send(response_to(request));
    send(event("initialized"));
}

void Session::when_stopped(const Message& request, std::function<Message(Stop&, const Message&)> answer) {
    controller_.when_stopped([self = shared_from_this(), request, answer = std::move(answer)](Stop* stop) {
        Message body;
        const std::string failure =
            stop == nullptr ? "the program is not stopped"
                            : failure_of(stop->workspace.thread, [&] { body = answer(*stop, request["arguments"]); });
        self->send(failure.empty() ? response_to(request, std::move(body)) : failure_response_to(request, failure));
    });
}

Message Session::describe(const BreakpointState& state) const {
    Message described = Message::object({{"id", state.id}, {"verified", state.place.has_value()}});
    if (state.place) numbering_.describe(*state.place, described);
    if (!state.message.empty()) described.set("message", state.message);
    return described;
}

Message Session::set_breakpoints(const Message& arguments) {
    Message::List given = arguments.list("breakpoints"), described;
    if (arguments["breakpoints"].is_null()) {
        for (const Message& line : arguments.list("lines")) given.push_back(Message::object({{"line", line}}));
    }
    std::vector<BreakpointRequest> requests;
    for (const Message& each : given) {
        const int64_t column = each["column"].is_null() ? 0 : each.number("column") + numbering_.column_shift;
        requests.push_back({static_cast<uint32_t>(each.number("line") + numbering_.line_shift),
                            static_cast<uint32_t>(column), each.text("condition", ""), each.text("hitCondition", ""),
                            each.text("logMessage", "")});
    }
    for (const BreakpointState& state : controller_.set_breakpoints(arguments["source"].text("path"), requests))
        described.push_back(describe(state));
    return Message::object({{"breakpoints", std::move(described)}});
}

void Session::set_exception_breakpoints(const Message& arguments) {
    ExceptionFilter thrown, unhandled;
    const auto turn_on = [&](const std::string& name, const std::string& types) {
        if (name != "all" && name != "unhandled")
            fail("there is no exception filter `{}`: use `all` or `unhandled`", name);
        (name == "all" ? thrown : unhandled) = {true, names_in(types)};
    };
    for (const std::string& name : arguments.texts("filters")) turn_on(name, "");
    for (const Message& each : arguments.list("filterOptions"))
        turn_on(each.text("filterId"), each.text("condition", ""));
    controller_.set_exception_filters(std::move(thrown), std::move(unhandled));
}

Message Session::threads() {
    Message::List described;
    for (const ThreadName& thread : controller_.threads())
        described.push_back(Message::object({{"id", thread.serial}, {"name", thread.name}}));
    return Message::object({{"threads", std::move(described)}});
}

void Session::stopped(const Stop& stop) {
    const StopCause& cause = stop.cause;
    Message body = Message::object({{"reason", cause.reason}, {"threadId", stop.thread}, {"allThreadsStopped", true}});
    if (!cause.text.empty()) body.set("text", cause.text);
    if (!cause.breakpoints.empty())
        body.set("hitBreakpointIds", Message::List(cause.breakpoints.begin(), cause.breakpoints.end()));
    send(event("stopped", std::move(body)));
}

void Session::output(std::string_view text) {
    send(event("output", Message::object({{"category", "console"}, {"output", std::string(text)}})));
}

void Session::breakpoint_changed(const BreakpointState& state) {
    send(event("breakpoint", Message::object({{"reason", "changed"}, {"breakpoint", describe(state)}})));
}

}  // namespace kiln::debugger
