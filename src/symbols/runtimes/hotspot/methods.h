/* From the VM's record of a method to its name, file and lines. */
#pragma once

#include "base/map.h"
#include "symbols/runtimes/hotspot/vm_layout.h"

/* Classes are unloaded and their memory is used again, so each look-up checks what it finds here.
 */
struct method_cache {
    struct map methods;
};

struct java_method {
    const char *name, *file; /* interned; `file` may be NULL */
    struct address_range bytecode;
    bool is_native;
    size_t line_table_size;
    uint8_t line_table[];
};

void method_cache_deinit(struct method_cache *cache);

/* NULL if there is no sound method at `address`. Valid until the next call. */
const struct java_method *java_method_at(struct method_cache *cache, const struct vm_layout *layout,
                                         const struct memory *heap, target_addr address);

/* `index` is of a bytecode; a negative one stands for the method's start. */
const struct location *java_method_location(const struct java_method *method,
                                            const struct vm_layout *layout, int64_t index,
                                            bool is_inlined);

/* These give interned text, or NULL. A class's name is as Java writes it: "java.util.Map$Entry". */
const char *java_class_name(const struct vm_layout *layout, const struct memory *heap,
                            target_addr class);
const char *pool_text(const struct vm_layout *layout, const struct memory *heap, target_addr pool,
                      uint64_t index);
