#pragma once

#include <functional>
#include <memory>

#include "debugger/control/controller.hpp"
#include "debugger/protocol/connection.hpp"
#include "debugger/protocol/inspection.hpp"

namespace kiln::debugger {

/// How a session and a host that waits for it tell each other that they are ready.
struct Handshake {
    std::function<void()> wait_for_host;
    std::function<void()> configured;
};

/// One client's conversation with a runtime. It starts with `attach`, whose arguments include those of `initialize`.
class Session final : public Client, public std::enable_shared_from_this<Session> {
public:
    Session(vm::Runtime& runtime, Controller& controller, std::unique_ptr<Stream> stream, Handshake handshake)
        : runtime_(runtime),
          controller_(controller),
          connection_(std::move(stream)),
          handshake_(std::move(handshake)) {}

    /// Returns when the client has gone, and the runtime is running again. Call it on a thread of its own.
    void serve();
    /// Makes `serve` return.
    void shut_down() { connection_.shut_down(); }

    void stopped(const Stop& stop) override;
    void output(std::string_view text) override;
    void breakpoint_changed(const BreakpointState& state) override;

private:
    void send(Message message);
    bool handle(const Message& request);
    void attach(const Message& request);
    Message set_breakpoints(const Message& arguments);
    void set_exception_breakpoints(const Message& arguments);
    Message threads();
    void when_stopped(const Message& request, std::function<Message(Stop&, const Message& arguments)> answer);
    Message describe(const BreakpointState& state) const;

    vm::Runtime& runtime_;
    Controller& controller_;
    Connection connection_;
    const Handshake handshake_;
    Numbering numbering_;
    bool is_attached_ = false;
    bool stops_at_entry_ = false;
};

}  // namespace kiln::debugger
