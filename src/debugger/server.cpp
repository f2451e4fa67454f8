#include "debugger/server.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>

#include "debugger/protocol/session.hpp"
#include "os/debug_channel.hpp"
#include "support/error.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::debugger {
namespace {

constexpr size_t stack_size = size_t{4} << 20;

/// How long a new client waits for the last one's session to end.
constexpr std::chrono::seconds handover_patience{1};

class Server final : public vm::Part, public Controller {
public:
    explicit Server(vm::Runtime& runtime) : Controller(runtime), listener_(DebugListener::open()) {
        if (!start<&Server::accept_clients>(acceptor_)) fail("cannot start the thread that listens for a debugger");
    }
    ~Server() override { close(); }

    void close() noexcept override {
        std::unique_lock lock(mutex_);
        is_closed_ = true;
        if (session_ != nullptr) session_->shut_down();
        changed_.notify_all();
        lock.unlock();
        listener_->close();
        std::optional<vm::Blocking> blocking;  // the session may be stopping the world
        if (Thread* thread = vm::current_thread_if_any()) blocking.emplace(*thread);
        acceptor_.join();
        server_.join();
    }

    bool wait_for_client(Deadline deadline) {
        std::unique_lock lock(mutex_);
        is_host_waiting_ = true;
        changed_.notify_all();
        const uint64_t ended = sessions_ended_;
        const auto is_over = [&] { return is_configured_ || is_closed_ || sessions_ended_ != ended; };
        const std::chrono::nanoseconds left(deadline - std::min(deadline, monotonic_now()));
        if (deadline != no_deadline && !changed_.wait_for(lock, left, [&] { return is_over() || session_ != nullptr; }))
            return false;
        changed_.wait(lock, is_over);
        return true;
    }

private:
    template <void (Server::*body)()>
    bool start(OsThread& thread) {
        const auto run = [](void* self) -> void* {
            name_current_thread("kiln debugger");
            try {
                (static_cast<Server*>(self)->*body)();
            } catch (const std::bad_alloc&) {  // the host can do without a debugger
            }
            return nullptr;
        };
        return thread.start(run, this, stack_size);
    }

    void accept_clients() {
        while (std::unique_ptr<Stream> stream = listener_->accept()) {
            std::unique_lock lock(mutex_);
            const bool is_free =
                changed_.wait_for(lock, handover_patience, [&] { return session_ == nullptr || is_closed_; });
            if (is_closed_) return;
            if (!is_free) {
                const Message request = Message::object({{"command", "attach"}});
                Connection(std::move(stream))
                    .send(failure_response_to(request, "another debugger is attached already"));
                continue;
            }
            server_.join();
            session_ = std::make_shared<Session>(runtime_, *this, std::move(stream), handshake());
            if (!start<&Server::serve>(server_)) session_.reset();
            changed_.notify_all();
        }
    }

    Handshake handshake() {
        const auto wait_for_host = [this] {
            std::unique_lock lock(mutex_);
            changed_.wait(lock, [&] { return is_host_waiting_ || is_closed_; });
        };
        const auto configured = [this] {
            const std::lock_guard lock(mutex_);
            is_configured_ = true;
            changed_.notify_all();
        };
        return {wait_for_host, configured};
    }

    void restore_speed() try {
        if (const std::lock_guard lock(mutex_); is_closed_ || !has_been_attached()) return;
        const vm::Entered entered(runtime_);
        retire_program();
    } catch (const Error&) {  // the code that a client needs is only a little slower
    }

    void serve() {
        std::unique_lock lock(mutex_);
        const std::shared_ptr<Session> session = session_;
        lock.unlock();
        session->serve();
        restore_speed();
        lock.lock();
        session_.reset();
        is_configured_ = false;
        ++sessions_ended_;
        changed_.notify_all();
    }

    const std::unique_ptr<DebugListener> listener_;
    OsThread acceptor_, server_;
    std::mutex mutex_;  ///< Guards what follows.
    std::condition_variable changed_;
    std::shared_ptr<Session> session_;
    uint64_t sessions_ended_ = 0;
    bool is_host_waiting_ = false;
    bool is_configured_ = false;
    bool is_closed_ = false;
};

}  // namespace

void listen(vm::Runtime& runtime) { runtime.set_debugger(runtime.part<Server>()); }

bool wait_for_client(vm::Runtime& runtime, Deadline deadline) {
    if (runtime.debugger() == nullptr) fail("the runtime is not debuggable: set `Options::debuggable`");
    static_cast<void>(vm::Entered(runtime));  // so that the client sees this thread
    return runtime.part<Server>().wait_for_client(deadline);
}

}  // namespace kiln::debugger
