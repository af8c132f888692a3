#include "calls.h"

#include <asm/termbits.h>
#include <linux/blkpg.h>
#include <linux/blktrace_api.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sys/ioctl.h>

/* On no descriptor, so that nothing happens. What the kernel would have read is still shown. */
static void try_range(unsigned first, unsigned last, void *argument)
{
    for (unsigned request = first; request <= last; request++)
        CALL(ioctl, -1, request, argument);
}

static void terminals(void)
{
    long master = open("/dev/ptmx", O_RDWR | O_NOCTTY);
    CALL(ioctl, master, TIOCSPTLCK, PUT(int, 0));
    CALL(ioctl, master, TIOCGPTLCK, room(4));
    long terminal = CALL(ioctl, master, TIOCGPTPEER, O_RDWR | O_NOCTTY);
    struct termios *settings = room(sizeof *settings);
    CALL(ioctl, terminal, DIRTY(TCGETS), settings);
    CALL(ioctl, terminal, TCSETS, settings);
    CALL(ioctl, terminal, TCSETSW, PUT(struct termios));
    CALL(ioctl, terminal, TCSETSF,
         PUT(struct termios, ~0U, ~0U, ~0U, ~0U, 0, "abcdefghijklmnopqrs"));
    CALL(ioctl, terminal, TCSETS, (char *)settings + 1);
    CALL(ioctl, terminal, TCSETS, settings);
    CALL(ioctl, terminal, TCGETS2, room(sizeof(struct termios2)));
    CALL(ioctl, terminal, TCGETA, room(18));
    CALL(ioctl, terminal, TIOCSWINSZ, PUT(struct winsize, 24, 80, 1, 2));
    CALL(ioctl, terminal, TIOCGWINSZ, room(8));
    CALL(ioctl, terminal, TIOCOUTQ, room(4));
    CALL(ioctl, terminal, TIOCGETD, room(4));
    CALL(ioctl, terminal, TIOCGEXCL, room(4));
    CALL(ioctl, terminal, TIOCGSOFTCAR, room(4));
    CALL(ioctl, terminal, TIOCGDEV, room(4));
    CALL(ioctl, master, TIOCGPTN, room(4));
    CALL(ioctl, master, TIOCGPGRP, room(4));
    CALL(ioctl, terminal, TCFLSH, TCIOFLUSH);
    CALL(ioctl, terminal, TCXONC, TCOON);
    CALL(ioctl, terminal, FIONREAD, room(4));
    CALL(ioctl, terminal, FIONBIO, PUT(int, 1));
    CALL(ioctl, terminal, FIONBIO, NULL);
    CALL(ioctl, 0, TCGETS, settings);
    CALL(ioctl, -1, TIOCMSET, PUT(int, -1));
    void *pattern = numbered(64);
    try_range(TCGETS, TCGETS, pattern);
    try_range(TCGETA, 0x5461, pattern);
    static const unsigned sized[] = {TCSETS2, TCSETSW2, TCSETSF2, TIOCSIG, TIOCGPKT};
    for (size_t i = 0; i < sizeof sized / sizeof *sized; i++)
        CALL(ioctl, -1, sized[i], pattern);
}

static void files(void)
{
    static const unsigned requests[] = {FIBMAP,
                                        FIGETBSZ,
                                        FIFREEZE,
                                        FITHAW,
                                        FITRIM,
                                        FICLONE,
                                        FICLONERANGE,
                                        FS_IOC_GETFLAGS,
                                        FS_IOC_SETFLAGS,
                                        FS_IOC32_SETFLAGS,
                                        FS_IOC_GETVERSION,
                                        FS_IOC_SETVERSION,
                                        FS_IOC_FSGETXATTR,
                                        FS_IOC_FSSETXATTR,
                                        FS_IOC_GETFSLABEL,
                                        FS_IOC_SETFSLABEL,
                                        FS_IOC_FIEMAP,
                                        0x80111500,
                                        0x80811501};
    void *pattern = numbered(256);
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++)
        CALL(ioctl, -1, requests[i], pattern);
    CALL(ioctl, -1, FS_IOC_SETFLAGS, PUT(int, -1));
    CALL(ioctl, -1, FS_IOC_FSSETXATTR, PUT(struct fsxattr, ~0U, 1, 2, 3, 4));
    CALL(ioctl, -1, FS_IOC_FIEMAP, PUT(struct fiemap, 1, 2, ~0U, 3, 4));
    CALL(ioctl, -1, FIDEDUPERANGE, PUT(uint64_t[7], 1, 2, 1, 3, 4));
    long file = open("data", O_RDWR | O_CREAT, 0600);
    CALL(ioctl, file, FIGETBSZ, room(4));
    CALL(ioctl, file, FIOQSIZE, room(8));
    CALL(ioctl, file, FS_IOC_GETFLAGS, room(8));
    CALL(ioctl, file, FS_IOC_FSGETXATTR, room(sizeof(struct fsxattr)));
    CALL(ioctl, file, FS_IOC_FIEMAP, PUT(struct fiemap, 0, 4096));
    CALL(ioctl, file, FIDEDUPERANGE, PUT(uint64_t[7], 0, 0, 1, 77, 4));
}

static void block_devices(void)
{
    static const unsigned sized[] = {BLKBSZGET,
                                     BLKBSZSET,
                                     BLKGETSIZE64,
                                     _IOWR(0x12, 130, char[16]),
                                     _IOW(0x12, 131, char[16]),
                                     _IOR(0x12, 132, int),
                                     _IOR(0x12, 133, int),
                                     _IOW(0x12, 134, char[16]),
                                     BLKGETDISKSEQ};
    void *pattern = numbered(64);
    try_range(BLKROSET, BLKZEROOUT, pattern);
    for (size_t i = 0; i < sizeof sized / sizeof *sized; i++)
        CALL(ioctl, -1, sized[i], pattern);
    CALL(ioctl, -1, BLKPG,
         PUT(struct blkpg_ioctl_arg, BLKPG_ADD_PARTITION, 0, sizeof(struct blkpg_partition),
             PUT(struct blkpg_partition, 512, 1024, 1, "device", "volume")));
}

static void sockets(void)
{
    struct ifreq *request = PUT(struct ifreq, .ifr_name = "lo", .ifr_addr = {AF_INET, {0, 1, 2}});
    try_range(0x8901, 0x8907, PUT(int, 1));
    try_range(SIOCADDRT, 0x894f, request);
    try_range(0x8953, 0x8955, request);
    try_range(0x8970, 0x8971, request);
    try_range(0x89a0, 0x89a3, request);
    try_range(0x89f0, 0x89f0, request);
    long fd = socket(AF_INET, SOCK_DGRAM, 0);
    static const unsigned queries[] = {SIOCGIFFLAGS,  SIOCGIFMTU,    SIOCGIFADDR,   SIOCGIFNETMASK,
                                       SIOCGIFMETRIC, SIOCGIFHWADDR, SIOCGIFTXQLEN, SIOCGIFMAP,
                                       SIOCGIFINDEX,  SIOCGIFNAME};
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++)
        CALL(ioctl, fd, queries[i], request);
    CALL(ioctl, fd, SIOCGIFMTU, BAD);
    CALL(ioctl, fd, SIOCGPGRP, room(4));
    CALL(ioctl, fd, SIOCGIFCONF, PUT(struct ifconf));
    CALL(ioctl, fd, SIOCGIFCONF, PUT(struct ifconf, sizeof *request, {room(sizeof *request)}));
    CALL(ioctl, fd, SIOCGIFCONF,
         PUT(struct ifconf, sizeof *request + 1, {room(sizeof *request + 1)}));
    CALL(ioctl, -1, SIOCGIFCONF, PUT(struct ifconf, sizeof *request, {BAD}));
}

int main(void)
{
    begin_calls();
    terminals();
    files();
    block_devices();
    sockets();
    CALL(ioctl, -1, 0, 0);
    CALL(ioctl, -1, _IOR(0xde, 1, int), 1);
    CALL(ioctl, -1, _IOW(0xde, 1, int), -1);
    CALL(ioctl, -1, -1, BAD);
    CALL(ioctl, -1, _IOWR(0xde, 1, char[40]), numbered(40));
    CALL(ioctl, -1, BLKTRACESETUP, PUT(struct blk_user_trace_setup, "name", 1, 2, 3, 4, 5, 6));
    return end_calls();
}
