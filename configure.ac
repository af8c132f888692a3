AC_INIT([xtrace], [0.1.0])
m4_syscmd([tools/list-sources])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([src/cli/main.c])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_CANONICAL_HOST
AC_PROG_CC
AM_PROG_AS
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S
AC_CHECK_TOOL([OBJCOPY], [objcopy])

AS_CASE([$host_cpu], [x86_64 | aarch64], [AC_SUBST([PORT], [$host_cpu])],
    [AC_MSG_ERROR([xtrace has no port to $host_cpu])])
AM_CONDITIONAL([PORT_X86_64], [test "$PORT" = x86_64])
AM_CONDITIONAL([PORT_AARCH64], [test "$PORT" = aarch64])

missing_packages=
AC_SUBST([LINKED_LIBRARIES], [""])
# XTRACE_REQUIRE(library, function, header, Debian package, [archive to prefer])
AC_DEFUN([XTRACE_REQUIRE], [
    AC_CHECK_HEADER([$3], [AC_SEARCH_LIBS([$2], [$5 $1], [found=yes], [found=no])], [found=no])
    AS_CASE(["$found$missing_packages"], [yes* | *" $4"], [], [missing_packages="$missing_packages $4"])
    LINKED_LIBRARIES="${LINKED_LIBRARIES:+$LINKED_LIBRARIES }lib$1"
])
XTRACE_REQUIRE([elf], [elf_begin], [libelf.h], [libelf-dev])
XTRACE_REQUIRE([dw], [dwarf_begin_elf], [elfutils/libdw.h], [libdw-dev])
XTRACE_REQUIRE([deflate], [libdeflate_zlib_decompress], [libdeflate.h], [libdeflate-dev])
XTRACE_REQUIRE([z], [deflate], [zlib.h], [zlib1g-dev])
XTRACE_REQUIRE([lzma], [lzma_code], [lzma.h], [liblzma-dev])
XTRACE_REQUIRE([seccomp], [seccomp_init], [seccomp.h], [libseccomp-dev])
AM_COND_IF([PORT_X86_64],
    [XTRACE_REQUIRE([Zydis], [ZydisDecoderInit], [Zydis/Zydis.h], [libzydis-dev])])
XTRACE_REQUIRE([iberty], [cplus_demangle], [libiberty/demangle.h], [libiberty-dev])
AC_SEARCH_LIBS([dlopen], [dl])
# Few runs use these, and loading them would slow the start of every one.
XTRACE_REQUIRE([zstd], [ZSTD_decompress], [zstd.h], [libzstd-dev], [:libzstd.a])
XTRACE_REQUIRE([tinfo], [tigetstr], [curses.h], [libncurses-dev], [:libtinfo.a])
XTRACE_REQUIRE([ncursesw], [wget_wch], [curses.h], [libncurses-dev], [:libncursesw.a])
XTRACE_REQUIRE([traceevent], [tep_parse_format], [traceevent/event-parse.h], [libtraceevent-dev],
    [:libtraceevent.a])
# tracefs.h includes that library's header by its bare name.
folder=`echo '#include <traceevent/event-parse.h>' | $CC $CPPFLAGS -M -x c - 2>/dev/null |
    sed -n 's|.* \(.*/traceevent\)/event-parse\.h.*|\1|p'`
CPPFLAGS="$CPPFLAGS${folder:+ -isystem $folder}"
XTRACE_REQUIRE([tracefs], [tracefs_tracing_dir_is_mounted], [tracefs/tracefs.h], [libtracefs-dev],
    [:libtracefs.a])

AC_SEARCH_LIBS([pthread_create], [pthread])

AS_IF([test -n "$missing_packages"],
    [AC_MSG_ERROR([libraries are missing; on Debian, run: apt-get install$missing_packages])])

AC_CHECK_LIB([cmocka], [_cmocka_run_group_tests], [:],
    [AC_MSG_NOTICE([make check needs cmocka; on Debian, install libcmocka-dev])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile configured.h:src/cli/configured.h.in])
AC_OUTPUT
