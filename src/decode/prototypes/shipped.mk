libxtrace_a_SOURCES += src/decode/prototypes/shipped.S
src/decode/prototypes/shipped.$(OBJEXT): $(wildcard $(srcdir)/src/decode/prototypes/shipped/*.conf)
AM_CCASFLAGS = -Wa,-I$(srcdir)
