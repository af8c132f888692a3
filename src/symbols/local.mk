libxtrace_a_SOURCES += \
	src/symbols/address_space.h \
	src/symbols/locate.h \
	src/symbols/object_file.h \
	src/symbols/unwind.h
