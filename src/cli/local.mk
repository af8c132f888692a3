libxtrace_a_SOURCES += \
	src/cli/command.c \
	src/cli/command.h \
	src/cli/descendants.c \
	src/cli/descendants.h \
	src/cli/destination.c \
	src/cli/destination.h \
	src/cli/front.c \
	src/cli/front.h \
	src/cli/gate.c \
	src/cli/gate.h \
	src/cli/injection.c \
	src/cli/injection.h \
	src/cli/job.c \
	src/cli/job.h \
	src/cli/ltrace_personality.c \
	src/cli/message.c \
	src/cli/message.h \
	src/cli/option_table.c \
	src/cli/option_table.h \
	src/cli/option_values.c \
	src/cli/option_values.h \
	src/cli/options.c \
	src/cli/options.h \
	src/cli/options_line.c \
	src/cli/options_output.c \
	src/cli/options_paths.c \
	src/cli/options_prototypes.c \
	src/cli/options_qualifier.c \
	src/cli/options_summary.c \
	src/cli/options_target.c \
	src/cli/path_output.c \
	src/cli/path_output.h \
	src/cli/personality.c \
	src/cli/personality.h \
	src/cli/pstack_personality.c \
	src/cli/router.c \
	src/cli/router.h \
	src/cli/selection.c \
	src/cli/selection.h \
	src/cli/session.c \
	src/cli/session.h \
	src/cli/strace_personality.c \
	src/cli/syscall_set.c \
	src/cli/syscall_set.h \
	src/cli/view.c \
	src/cli/view.h \
	src/cli/view_list.c \
	src/cli/view_live.c \
	src/cli/view_locks.c \
	src/cli/view_messages.c \
	src/cli/view_stack.c \
	src/cli/view_summary.c \
	src/cli/view_timeline.c \
	src/cli/view_tree.c \
	src/cli/xtrace_personality.c

dist_man1_MANS = docs/xtrace.1

# bash looks for a file named after the command.
bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = shell/_xtrace
EXTRA_DIST += shell/xtrace.bash

# The links have a folder of their own, so they shadow the system's tools only once it is on PATH.
PERSONALITIES = ltrace pstack strace
personalitydir = $(pkglibexecdir)

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(bashcompletiondir)'
	$(INSTALL_DATA) $(srcdir)/shell/xtrace.bash '$(DESTDIR)$(bashcompletiondir)/xtrace'

install-exec-hook:
	$(MKDIR_P) '$(DESTDIR)$(personalitydir)'
	for name in $(PERSONALITIES); do \
		ln -sfr '$(DESTDIR)$(bindir)/xtrace' '$(DESTDIR)$(personalitydir)'/$$name || exit; \
	done

uninstall-local:
	rm -f '$(DESTDIR)$(bashcompletiondir)/xtrace'
	for name in $(PERSONALITIES); do rm -f '$(DESTDIR)$(personalitydir)'/$$name; done

libxtrace_a_SOURCES += \
	src/cli/options_profile.c \
	src/cli/sampling.c \
	src/cli/sampling.h \
	src/cli/suggestions.c \
	src/cli/suggestions.h \
	src/cli/view_explain.c \
	src/cli/view_io_profile.c \
	src/cli/view_profile.c
