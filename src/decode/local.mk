libxtrace_a_SOURCES += src/decode/constants.h
libxtrace_a_SOURCES += src/decode/decode.h
libxtrace_a_SOURCES += src/decode/names.h
libxtrace_a_SOURCES += src/decode/operands.h
libxtrace_a_SOURCES += src/decode/value.h
