#include "decode/prototypes/dwarf_entry.h"

#include "base/intern.h"
#include "symbols/dwarf/split_dwarf.h"

#include <ctype.h>
#include <string.h>

enum {
    NAME_LIMIT = 128,
    QUALIFIER_LIMIT = 64,
};

uint64_t die_number(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word number = 0;
    if (!dwarf_attr_integrate(die, attribute, &found) || dwarf_formudata(&found, &number) != 0)
        return 0;
    return number;
}

bool die_flag(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    bool flag = false;
    return dwarf_attr_integrate(die, attribute, &found) && dwarf_formflag(&found, &flag) == 0 &&
           flag;
}

const char *die_name(Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);
    if (!name)
        return NULL;
    char safe[NAME_LIMIT];
    size_t length = strnlen(name, sizeof safe);
    for (size_t i = 0; i < length; i++)
        safe[i] = isascii(name[i]) && isprint(name[i]) ? name[i] : '?';
    return intern_bytes(safe, length);
}

static bool follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target)
{
    Dwarf_Attribute found;
    return dwarf_attr_integrate(die, attribute, &found) &&
           (dwarf_formref_die(&found, target) || packaged_type(&found, target));
}

static bool only_qualifies(int tag)
{
    return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
           tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type ||
           tag == DW_TAG_immutable_type || tag == DW_TAG_packed_type || tag == DW_TAG_shared_type;
}

bool die_type(Dwarf_Die *die, Dwarf_Die *type)
{
    bool is_found = follow(die, DW_AT_type, type);
    for (int steps = 0; is_found && steps < QUALIFIER_LIMIT; steps++) {
        /* With -fdebug-types-section, a stub stands for the type. */
        if (dwarf_hasattr(type, DW_AT_signature))
            is_found = follow(type, DW_AT_signature, type);
        else if (only_qualifies(dwarf_tag(type)))
            is_found = follow(type, DW_AT_type, type);
        else
            return true;
    }
    return false;
}
