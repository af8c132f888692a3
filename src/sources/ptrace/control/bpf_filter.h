/* An interpreter for the classic BPF that seccomp filters are written in. */
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stdint.h>

/* The filter's verdict. A malformed filter gives SECCOMP_RET_KILL. */
uint32_t bpf_filter_run(const struct sock_fprog *filter, const struct seccomp_data *data);

/* Whether its verdict may depend on the address of the syscall instruction. */
bool bpf_filter_reads_pc(const struct sock_fprog *filter);
