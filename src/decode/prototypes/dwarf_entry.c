#include "decode/prototypes/dwarf_entry.h"

#include "base/intern.h"

#include <ctype.h>
#include <string.h>

enum {
    NAME_LIMIT = 128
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

bool die_type(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute found;
    if (!dwarf_attr_integrate(die, DW_AT_type, &found) || !dwarf_formref_die(&found, type) ||
        dwarf_peel_type(type, type) != 0)
        return false;
    /* With -fdebug-types-section, a stub stands for the type. */
    return !dwarf_attr(type, DW_AT_signature, &found) || dwarf_formref_die(&found, type);
}
