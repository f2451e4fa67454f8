#include "debugger/adapter.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "debugger/protocol/connection.hpp"
#include "debugger/protocol/framing.hpp"
#include "os/debug_channel.hpp"
#include "os/files.hpp"
#include "os/subprocess.hpp"
#include "os/whole_process.hpp"
#include "support/error.hpp"

namespace kiln::debugger {
namespace {

using namespace std::chrono_literals;

/// How long a launched program waits for this process, in case it has been killed.
constexpr const char* seconds_to_connect = "30";

Message capabilities() {
    const auto filter = [](const char* id, const char* label, bool is_default) {
        return Message::object({{"filter", id},
                                {"label", label},
                                {"default", is_default},
                                {"supportsCondition", true},
                                {"conditionDescription", "Names of exception classes, with commas between"}});
    };
    Message all = Message::object(
        {{"exceptionBreakpointFilters",
          Message::List{filter("all", "All exceptions", false), filter("unhandled", "Unhandled exceptions", true)}}});
    for (const char* name :
         {"supportsConfigurationDoneRequest", "supportsConditionalBreakpoints", "supportsHitConditionalBreakpoints",
          "supportsLogPoints", "supportsEvaluateForHovers", "supportsSetVariable", "supportsSetExpression",
          "supportsExceptionInfoRequest", "supportsExceptionFilterOptions", "supportsDelayedStackTraceLoading"})
        all.set(name, true);
    return all;
}

/// The length of the text without a UTF-8 sequence that is cut short at its end.
size_t whole_characters(std::string_view text) {
    for (size_t back = 1; back <= std::min<size_t>(3, text.size()); ++back) {
        const auto byte = static_cast<unsigned char>(text[text.size() - back]);
        if (byte < 0x80) break;
        if (byte >= 0xC0) return (byte >= 0xF0 ? 4U : byte >= 0xE0 ? 3U : 2U) > back ? text.size() - back : text.size();
    }
    return text.size();
}

/// Its threads are detached, so it lasts until the process ends.
class Adapter {
public:
    explicit Adapter(std::string kiln) : kiln_(std::move(kiln)) {}

    void run() {
        client_.serve([&](const Message& request) { return handle(request); });
    }

private:
    bool handle(const Message& request) {
        const std::string& command = request.text("command");
        if (command == "initialize") {
            settings_ = request["arguments"];
            if (settings_.text("pathFormat", "path") != "path") fail("kiln takes only the `pathFormat` \"path\"");
            client_.send(response_to(request, capabilities()));
        } else if (command == "launch" || command == "attach") {
            if (const std::lock_guard lock(mutex_); start_request_) fail("this session has a program already");
            command == "launch" ? launch(request) : attach(request);
        } else if (command == "terminate" || command == "disconnect") {
            return end(request);
        } else if (!forward(request)) {
            fail("`{}` needs a program that is being debugged: use `launch` or `attach`", command);
        }
        return true;
    }

    /// False if there is no debuggee.
    bool forward(const Message& request) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return !is_connecting_; });
        if (debuggee_ == nullptr) return false;
        unanswered_.push_back(request);
        const std::shared_ptr<Stream> debuggee = debuggee_;
        lock.unlock();
        write_message(*debuggee, request.dump());
        return true;
    }

    void attach(const Message& request) {
        const Message& arguments = request["arguments"];
        // An editor's list of processes gives a string.
        const Message& given = arguments["processId"];
        const bool is_text = given.dump().starts_with('"');
        const auto process = static_cast<uint32_t>(
            is_text ? std::strtoul(arguments.text("processId").c_str(), nullptr, 10) : arguments.number("processId"));
        std::shared_ptr<Stream> stream =
            connect_to_debuggee(process, static_cast<unsigned>(arguments.number("runtime", 0)));
        if (stream == nullptr)
            fail("process {} has no debuggable runtime, or is not this user's: its host must set `Options::debuggable`",
                 given.dump());
        begin(request, nullptr);
        std::thread([this, stream] {
            relay(stream);
            finish("the runtime has ended", std::nullopt);
        }).detach();
    }

    void launch(const Message& request) {
        const Message& arguments = request["arguments"];
        const bool debugs = !arguments.flag("noDebug", false);
        std::vector<std::string> command{kiln_, "run"}, variables;
        if (debugs) command.insert(command.end(), {"--wait-for-debugger", seconds_to_connect});
        command.push_back(arguments.text("program"));
        if (command.back().starts_with('-')) command.back().insert(0, "./");
        for (std::string& argument : arguments.texts("args")) command.push_back(std::move(argument));
        for (const auto& [name, value] : arguments.members("env"))
            variables.push_back(name + '=' + arguments["env"].text(name, ""));
        const std::string folder = arguments.text("cwd", "");
        if (!folder.empty() && !files::is_directory(folder)) fail("`cwd` is {}, which is not a folder", folder);
        const std::shared_ptr<ChildProcess> child = start_process(command, variables, folder);
        begin(request, child);
        if (!debugs) {
            const std::lock_guard lock(mutex_);
            is_connecting_ = false;
            is_started_ = true;
            client_.send(response_to(request));
        }
        std::thread([this, child] { pass_output(child->output(), "stdout"); }).detach();
        std::thread([this, child] { pass_output(child->errors(), "stderr"); }).detach();
        std::thread([this, child, debugs] { follow(*child, debugs); }).detach();
    }

    void begin(const Message& request, std::shared_ptr<ChildProcess> child) {
        const std::lock_guard lock(mutex_);
        start_request_ = request;
        child_ = std::move(child);
        open_outputs_ = child_ != nullptr ? 2 : 0;
        early_errors_.clear();
        is_connecting_ = true;
    }

    void follow(ChildProcess& child, bool debugs) {
        std::optional<int> status;
        std::shared_ptr<Stream> stream;
        while (debugs && stream == nullptr && !(status = child.wait(10))) stream = connect_to_debuggee(child.id(), 0);
        if (stream != nullptr) relay(stream);
        while (!status) status = child.wait(5);
        // A process that it started may keep the pipes open.
        std::unique_lock lock(mutex_);
        for (uint64_t seen = UINT64_MAX; open_outputs_ != 0 && std::exchange(seen, output_count_) != output_count_;)
            changed_.wait_for(lock, 500ms, [&] { return open_outputs_ == 0; });
        const std::string cause = early_errors_.substr(0, early_errors_.find_last_not_of("\r\n") + 1);
        lock.unlock();
        finish(cause.empty() ? "the program has ended" : cause,
               *status < 0 && *status > -128 ? 128 - *status : *status);
    }

    void pass_output(Stream& stream, const std::string& category) {
        std::string text;
        char bytes[16384];
        for (size_t size = 1; size != 0;) {
            size = stream.read(bytes);
            text.append(bytes, size);
            const size_t whole = size != 0 ? whole_characters(text) : text.size();
            if (whole != 0)
                client_.send(
                    event("output", Message::object({{"category", category}, {"output", text.substr(0, whole)}})));
            const std::lock_guard lock(mutex_);
            if (!is_started_ && category == "stderr") early_errors_.append(text, 0, whole);
            text.erase(0, whole);
            ++output_count_;
            if (size == 0) --open_outputs_;
            changed_.notify_all();
        }
    }

    /// Attaches, and passes on what the debuggee says until it hangs up.
    void relay(const std::shared_ptr<Stream>& stream) {
        std::unique_lock lock(mutex_);
        const Message start = *start_request_;
        Message arguments = start["arguments"];
        arguments.set("linesStartAt1", settings_["linesStartAt1"]).set("columnsStartAt1", settings_["columnsStartAt1"]);
        arguments.set("isLaunched", child_ != nullptr);
        write_message(*stream, Message(start).set("command", "attach").set("arguments", arguments).dump());
        debuggee_ = stream;
        is_connecting_ = false;
        changed_.notify_all();
        lock.unlock();
        try {
            for (MessageReader reader(*stream); const std::optional<std::string> text = reader.read();) {
                if (!pass_on(Message::parse(*text))) break;
            }
        } catch (const Error&) {  // it died in the middle of a message
        }
        stream->shut_down();
        lock.lock();
        debuggee_.reset();
    }

    /// False if the debuggee refuses the session.
    bool pass_on(Message message) {
        if (message.text("type") == "response") {
            const std::lock_guard lock(mutex_);
            if (message.text("command") == "attach") {
                if (!message.flag("success", false)) {
                    refusal_ = message.text("message");
                    if (child_ != nullptr) child_->kill();
                    return false;
                }
                message = response_to(*start_request_);
                is_started_ = true;
            }
            const int64_t number = message.number("request_seq");
            std::erase_if(unanswered_, [&](const Message& request) { return request.number("seq") == number; });
        }
        client_.send(std::move(message));
        return true;
    }

    void finish(const std::string& cause, std::optional<int> status) {
        const std::lock_guard lock(mutex_);
        if (!is_started_)
            client_.send(failure_response_to(*start_request_, refusal_.empty() ? cause : std::exchange(refusal_, "")));
        for (const Message& request : std::exchange(unanswered_, {}))
            client_.send(failure_response_to(request, "the program has ended"));
        if (is_started_ && status) client_.send(event("exited", Message::object({{"exitCode", *status}})));
        if (is_started_) client_.send(event("terminated"));
        if (!is_started_) start_request_.reset();
        child_.reset();
        is_connecting_ = false;
        is_finished_ = is_started_;
        changed_.notify_all();
    }

    /// A program that was launched is killed, unless the client says otherwise. One that was attached to never is.
    bool end(const Message& request) {
        const bool is_leaving = request.text("command") == "disconnect";
        std::unique_lock lock(mutex_);
        if (!is_leaving && child_ == nullptr && !is_finished_) fail("kiln ends only a program that it has launched");
        const bool kills = child_ != nullptr && (!is_leaving || request["arguments"].flag("terminateDebuggee", true));
        if (kills) {
            child_->kill();
        } else if (debuggee_ != nullptr) {
            debuggee_->shut_down();
        }
        if (kills || child_ == nullptr) changed_.wait_for(lock, 2s, [&] { return is_finished_ || !start_request_; });
        client_.send(response_to(request));
        return !is_leaving;
    }

    const std::string kiln_;
    Connection client_{standard_streams()};
    Message settings_;

    std::mutex mutex_;  ///< Guards what follows.
    std::condition_variable changed_;
    std::optional<Message> start_request_;  ///< `launch` or `attach`
    std::shared_ptr<ChildProcess> child_;
    std::shared_ptr<Stream> debuggee_;
    std::vector<Message> unanswered_;
    std::string early_errors_;  ///< what the program wrote before it started, such as the compiler's errors
    std::string refusal_;
    unsigned open_outputs_ = 0;
    uint64_t output_count_ = 0;
    bool is_connecting_ = false;
    bool is_started_ = false;
    bool is_finished_ = false;
};

}  // namespace

void run_adapter(const std::string& kiln) {
    configure_process();
    Adapter adapter(kiln);
    adapter.run();
    std::_Exit(0);
}

}  // namespace kiln::debugger
