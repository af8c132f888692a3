/* Whatever could change the machine is given arguments that the kernel refuses even from root. */
#include "calls.h"

#include <linux/fanotify.h>
#include <linux/reboot.h>

static void kernel_code(void)
{
    CALL(init_module, BAD, 4096, text("a=1"));
    CALL(finit_module, -1, text("a=1"), -1);
    CALL(delete_module, BAD, O_NONBLOCK | O_TRUNC);
    CALL(delete_module, text("no such module"), -1);
    CALL(kexec_load, 0x1000, 1, PUT(long[4], 1, 2, 3, 4), 62 << 16 | 0xffff);
    CALL(kexec_load, 0, 17, BAD, 0);
    CALL(kexec_load, 0, 17, NULL, 0x7777 << 16);
    CALL(kexec_load, 0, 17, NULL, 3 << 16 | 1);
#ifdef SYS_kexec_file_load
    CALL(kexec_file_load, -1, -1, 6, text("quiet"), -1);
#endif
    CALL(reboot, 0, LINUX_REBOOT_MAGIC2, LINUX_REBOOT_CMD_CAD_OFF, 1);
    CALL(reboot, LINUX_REBOOT_MAGIC1, 1, LINUX_REBOOT_CMD_RESTART2, text("why"));
    CALL(reboot, 0, 0, DIRTY(77));
}

static void machine(void)
{
    for (int action = 2; action <= 4; action++)
        CALL(syslog, action, copy("log", 3), -1);
    CALL(syslog, 8, BAD, 77);
    CALL(syslog, DIRTY(77), BAD, 1);
    CALL(swapon, text("missing"), 0);
    CALL(swapon, text("missing"), 0x8005);
    CALL(swapon, BAD, -1);
    CALL(swapoff, text("missing"));
    CALL(acct, text("missing"));
    CALL(sethostname, text("name"), -1);
    CALL(sethostname, BAD, 4);
    CALL(sethostname, copy("abc", 3), 4);
    char *long_name = memset(room(65), 'a', 65);
    CALL(sethostname, long_name, 65);
    CALL(setdomainname, long_name, DIRTY(65));
}

static void notification(void)
{
    CALL(fanotify_init, -1, O_RDWR | O_CLOEXEC);
    CALL(fanotify_init, 1 << 30, -1);
    CALL(fanotify_init, FAN_CLASS_CONTENT | FAN_CLOEXEC | 1 << 30, 0);
    CALL(fanotify_mark, -1, -1, WIDE(-1LL), AT_FDCWD, text("file"));
    CALL(fanotify_mark, -1, FAN_MARK_ADD, WIDE(0LL), -1, NULL);
    CALL(fanotify_mark, -1, 0, WIDE(1LL << 40), 0, BAD);
}

static void obsolete(void)
{
    CALL(uselib, text("missing"));
    CALL(sysfs, 77, 1, 2);
    CALL(_sysctl, BAD);
    CALL(lookup_dcookie, WIDE(0x123456789LL), BAD, 5);
    CALL(create_module, text("name"), 5);
    CALL(query_module, text("name"), 1, BAD, 5, BAD);
    CALL(get_kernel_syms, BAD);
#if __SIZEOF_LONG__ == 4
    CALL(bdflush, 1, 2);
    CALL(vm86old, BAD);
    CALL(vm86, 77, BAD);
#endif
}

int main(void)
{
    begin_calls();
    kernel_code();
    machine();
    notification();
    obsolete();
    return end_calls();
}
