/* What kind of file a descriptor of another thread refers to, found out through /proc. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* `fd` is as the thread passed it to a system call. Each returns false if it is not open. */

bool rk_descriptor_is_pipe(pid_t tid, uint64_t fd);
bool rk_descriptor_is_socket(pid_t tid, uint64_t fd);
bool rk_descriptor_is_epoll(pid_t tid, uint64_t fd);
bool rk_descriptor_is_stream_socket(pid_t tid, uint64_t fd);

/** Whether it is /dev/zero, /dev/urandom or a similar device, which always has data. */
bool rk_descriptor_is_memory_device(pid_t tid, uint64_t fd);

/** Whether it is a pipe, a socket or a terminal. */
bool rk_descriptor_can_block(pid_t tid, uint64_t fd);

/** Whether it lacks O_NONBLOCK. */
bool rk_descriptor_is_blocking(pid_t tid, uint64_t fd);
