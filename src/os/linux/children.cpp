#include "os/linux/children.hpp"

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

namespace kiln {

int open_process_descriptor(int process_id) { return static_cast<int>(syscall(SYS_pidfd_open, process_id, 0)); }

bool child_has_ended(int process_id) {
    siginfo_t info{};
    return waitid(P_PID, static_cast<id_t>(process_id), &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

void kill_and_reap(int process_descriptor) {
    constexpr auto by_descriptor = static_cast<idtype_t>(3);  // P_PIDFD, which older C libraries lack
    siginfo_t info{};
    if (syscall(SYS_pidfd_send_signal, process_descriptor, SIGKILL, nullptr, 0) != 0) return;
    while (waitid(by_descriptor, static_cast<id_t>(process_descriptor), &info, WEXITED) != 0 && errno == EINTR) {
    }
}

void kill_child(int process_id) {
    if (waitpid(process_id, nullptr, WNOHANG) != 0) return;
    kill(process_id, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(process_id, nullptr, 0));
}

}  // namespace kiln
