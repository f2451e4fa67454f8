#pragma once

namespace kiln {

/// Opens a named pipe in steps that do not wait for its other end.
class FifoOpener {
public:
    static bool is_fifo(const char* path);

    FifoOpener(const char* path, bool for_writing, bool inheritable);
    FifoOpener(const FifoOpener&) = delete;
    FifoOpener& operator=(const FifoOpener&) = delete;
    ~FifoOpener();

    /// What `open` gives, once that would have returned. Until then -1, with `errno` set to `EAGAIN`.
    int try_open();

private:
    const char* path_;
    int flags_;
    int descriptor_ = -1;
};

}  // namespace kiln
