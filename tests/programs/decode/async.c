#include "calls.h"

#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <stdbool.h>
#include <sys/uio.h>
#include <time.h>

enum {
    CLONE_BUFFERS = 30,
    LAST_OPCODE = 39
};

static void aio(void)
{
    long file = open("data", O_RDWR | O_CREAT, 0600);
    aio_context_t *context = room(sizeof *context);
    CALL(io_setup, 0, context);
    CALL(io_setup, DIRTY(4), context);
    struct iocb *write =
        PUT(struct iocb, .aio_data = 7, .aio_lio_opcode = IOCB_CMD_PWRITE, .aio_fildes = file,
            .aio_buf = ADDRESS_OF(text("hello")), .aio_nbytes = 5);
    CALL(io_submit, *context, 1, PUT(void *, write));
    CALL(io_getevents, *context, 1, 2, room(64), PUT(struct timespec, 5, 0));
    CALL(io_pgetevents, *context, 0, 2, room(64), PUT(struct timespec),
         PUT(long[2], ADDRESS_OF(PUT(uint64_t, 2)), 8));
    CALL(io_destroy, *context);

    void *vector = PUT(struct iovec, text("abc"), 3);
    for (int opcode = 0; opcode <= 9; opcode++)
        CALL(io_submit, 0, 1,
             PUT(void *, PUT(struct iocb, .aio_lio_opcode = opcode, .aio_fildes = 1,
                             .aio_buf = ADDRESS_OF(vector), .aio_nbytes = opcode != IOCB_CMD_PWRITE,
                             .aio_offset = -2)));
    CALL(io_submit, 0, 4,
         PUT(void *[3], NULL, BAD,
             PUT(struct iocb, 1, 2, 3, IOCB_CMD_PREAD, 4, 5, 0, 7, 8, 9, -1, 10)));
    CALL(io_submit, 0, 1, PUT(void *, PUT(struct iocb, .aio_reqprio = 0x4003, .aio_flags = 2)));
    CALL(io_submit, 0, 1, PUT(void *, PUT(struct iocb, .aio_reqprio = -3)));
    CALL(io_submit, 0, -1, vector);
    CALL(io_submit, 0, 0, vector);
    CALL(io_cancel, 0, write, room(32));
    CALL(io_getevents, 0, -1, -1, NULL, BAD);
    CALL(io_pgetevents, 0, 0, 0, NULL, NULL, BAD);
}

static void rings(void)
{
    CALL(io_uring_setup, 0, numbered(120));
    CALL(io_uring_setup, 0, PUT(struct io_uring_params, .flags = -1));
    CALL(io_uring_setup, 1, BAD);
    CALL(io_uring_setup, DIRTY(0), PUT(struct io_uring_params, .features = -1));
    CALL(io_uring_enter, -1, 0, 0, 0, NULL, 8);
    CALL(io_uring_enter, -1, -1, 1, IORING_ENTER_GETEVENTS, PUT(uint64_t, 2), 8);
    CALL(io_uring_enter, -1, 0, 1, IORING_ENTER_EXT_ARG,
         PUT(struct io_uring_getevents_arg, ADDRESS_OF(PUT(uint64_t, 2)), 8, 3,
             ADDRESS_OF(PUT(int64_t[2], 1, 2))),
         24);
    CALL(io_uring_enter, -1, 0, 1, -1, BAD, 8);
    CALL(io_uring_enter, -1, 0, 1, IORING_ENTER_EXT_ARG, room(24), 23);
    CALL(io_uring_enter, -1, 0, 1, IORING_ENTER_EXT_ARG, numbered(32), 32);
    CALL(io_uring_enter, -1, 0, 1, IORING_ENTER_EXT_ARG | 0x40, 64, 64);
    CALL(io_uring_register, -1, IORING_REGISTER_PROBE, room(32), 2);
    CALL(io_uring_register, -1, IORING_REGISTER_IOWQ_MAX_WORKERS, PUT(int[2], 1, 2), 2);
    CALL(io_uring_register, -1, IORING_REGISTER_BUFFERS, PUT(struct iovec, text("abc"), 3), 1);
    CALL(io_uring_register, -1, IORING_REGISTER_FILES_UPDATE,
         PUT(struct io_uring_files_update, 1, 0, ADDRESS_OF(PUT(int[2], -1, -2))), 2);
    CALL(io_uring_register, -1, IORING_REGISTER_FILES2,
         PUT(uint64_t[4], 1, 0, ADDRESS_OF(PUT(int, 1)), ADDRESS_OF(PUT(uint64_t, 5))), 32);
    CALL(io_uring_register, -1, IORING_REGISTER_BUFFERS_UPDATE,
         PUT(uint64_t[4], 1, ADDRESS_OF(PUT(struct iovec, text("abc"), 3)), 0, 1), 32);
    CALL(io_uring_register, -1, 1U << 31 | IORING_UNREGISTER_FILES, NULL, 0);
    void *pattern = numbered(256);
    void *zeroes = room(256);
    for (int opcode = 0; opcode <= LAST_OPCODE; opcode++) {
        bool is_decoded = opcode <= IORING_REGISTER_FILE_ALLOC_RANGE || opcode == CLONE_BUFFERS;
        if (opcode == IORING_REGISTER_PROBE || opcode == IORING_REGISTER_IOWQ_MAX_WORKERS)
            continue;
        CALL(io_uring_register, -1, opcode, is_decoded ? pattern : BAD, 1);
        if (is_decoded)
            CALL(io_uring_register, -1, opcode, zeroes, 1);
    }
    CALL(io_uring_register, -1, IORING_REGISTER_RESTRICTIONS,
         PUT(uint32_t[8], 0x30002, [4] = 0xff0003), 2);
}

int main(void)
{
    begin_calls();
    aio();
    rings();
    return end_calls();
}
