#include "arch/abi.h"
#include "arch/linkage.h"
#include "unit.h"

#include <elf.h>
#include <string.h>

TEST(parses_usdt_operands)
{
    const struct abi_linkage *linkage = abi_for_elf_machine(EM_X86_64)->linkage;
    struct probe_operand operand = {0};
    struct operand_symbol symbol;
    assert_true(linkage->parse_operand("-16(%rbp,%r9,4)", &operand, &symbol));
    assert_true(operand.in_memory && operand.offset == -16);
    assert_true(operand.base == 6 && operand.index == 9 && operand.scale == 4);
    operand = (struct probe_operand){0};
    assert_true(linkage->parse_operand("8+table(%rip)", &operand, &symbol));
    assert_true(operand.offset == 8 && symbol.name.left == strlen("table"));

    static const char *const refused[] = {"",      "%xmm0", "%ah",    "8(%rip)",
                                          "(%rax", "%fs:8", "(,%rax,"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(linkage->parse_operand(refused[i], &operand, &symbol));
}

RUN_TESTS(cmocka_unit_test(parses_usdt_operands))
