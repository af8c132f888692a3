# What `make install` puts beside the executable.
man1_MANS = docs/xtrace.1
doc_DATA = README.md
pagesdir = $(docdir)/docs

# bash looks for a file named after the command.
bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
zshcompletion_DATA = shell/_xtrace

# The links have a folder of their own, so they shadow the system's tools only once it is on PATH.
PERSONALITIES = funccount ltrace pstack strace
personalitydir = $(pkglibexecdir)

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(bashcompletiondir)' '$(DESTDIR)$(pagesdir)'
	$(INSTALL_DATA) $(srcdir)/shell/xtrace.bash '$(DESTDIR)$(bashcompletiondir)/xtrace'
	$(INSTALL_DATA) $(srcdir)/docs/*.md $(srcdir)/docs/*.json '$(DESTDIR)$(pagesdir)'

install-exec-hook:
	$(MKDIR_P) '$(DESTDIR)$(personalitydir)'
	for name in $(PERSONALITIES); do \
		ln -sfr '$(DESTDIR)$(bindir)/xtrace' '$(DESTDIR)$(personalitydir)'/$$name || exit; \
	done

uninstall-local:
	rm -f '$(DESTDIR)$(bashcompletiondir)/xtrace'
	for page in $(srcdir)/docs/*.md $(srcdir)/docs/*.json; do rm -f '$(DESTDIR)$(pagesdir)'/"$${page##*/}"; done
	for name in $(PERSONALITIES); do rm -f '$(DESTDIR)$(personalitydir)'/$$name; done
