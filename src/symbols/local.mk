libxtrace_a_SOURCES += \
	src/symbols/address_space.h
