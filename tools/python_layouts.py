"""Writes src/symbols/runtimes/python/layouts.c from the headers of each version of CPython.

To add a version, add it to PACKAGES and run this from the top of the tree. It needs micromamba.
"""

import subprocess
import tempfile
from pathlib import Path

PACKAGES = [
    *(f"python=3.{minor}" for minor in range(9, 15)),
    *(f"python-freethreading=3.{minor}" for minor in range(13, 15)),
]
OUTPUT = Path("src/symbols/runtimes/python/layouts.c")


def at(struct: str, member: str) -> str:
    return f"offsetof({struct}, {member})"


def frame(old: str, new: str) -> dict[int, str]:
    return {9: at("PyFrameObject", old), 11: at("_PyInterpreterFrame", new)}


def table(member: str) -> dict[int, str]:
    return {13: at("_Py_DebugOffsets", member)}


# For each member of struct python_layout, its value from each minor version on.
MEMBERS: dict[str, dict[int, str]] = {
    "minor": {9: "PY_MINOR_VERSION"},
    "is_free_threaded": {13: "FREE_THREADED"},
    "states.interpreters": {
        9: at("_PyRuntimeState", "interpreters.head"),
        **table("runtime_state.interpreters_head"),
    },
    "states.next_interpreter": {
        9: at("PyInterpreterState", "next"),
        **table("interpreter_state.next"),
    },
    "states.threads": {
        9: at("PyInterpreterState", "tstate_head"),
        11: at("PyInterpreterState", "threads.head"),
        **table("interpreter_state.threads_head"),
    },
    "states.modules": {
        9: at("PyInterpreterState", "modules"),
        12: at("PyInterpreterState", "imports.modules"),
        **table("interpreter_state.imports_modules"),
    },
    "states.gil": {
        9: at("_PyRuntimeState", "ceval.gil"),
        12: at("PyInterpreterState", "ceval.gil"),
        **table("interpreter_state.ceval_gil"),
    },
    "states.next_thread": {9: at("PyThreadState", "next"), **table("thread_state.next")},
    "states.interpreter": {9: at("PyThreadState", "interp"), **table("thread_state.interp")},
    "states.frame": {
        9: at("PyThreadState", "frame"),
        11: at("PyThreadState", "cframe"),
        **table("thread_state.current_frame"),
    },
    "states.pthread": {9: at("PyThreadState", "thread_id"), **table("thread_state.thread_id")},
    "states.tid": {
        11: at("PyThreadState", "native_thread_id"),
        **table("thread_state.native_thread_id"),
    },
    "gil.holder": {9: at("struct _gil_runtime_state", "last_holder")},
    "gil.is_locked": {9: at("struct _gil_runtime_state", "locked")},
    "gil.condition": {9: at("struct _gil_runtime_state", "cond")},
    "gil.size": {9: "sizeof(struct _gil_runtime_state)"},
    "cframe.frame": {11: at("_PyCFrame", "current_frame"), 13: "0"},
    "cframe.previous": {11: at("_PyCFrame", "previous"), 13: "0"},
    "frame.previous": frame("f_back", "previous"),
    "frame.code": {**frame("f_code", "f_code"), 13: at("_PyInterpreterFrame", "f_executable")},
    "frame.instruction": {
        **frame("f_lasti", "prev_instr"),
        13: at("_PyInterpreterFrame", "instr_ptr"),
    },
    "frame.locals": frame("f_localsplus", "localsplus"),
    "frame.stack_top": {
        9: at("PyFrameObject", "f_stacktop"),
        10: at("PyFrameObject", "f_stackdepth"),
        11: at("_PyInterpreterFrame", "stacktop"),
        14: at("_PyInterpreterFrame", "stackpointer"),
    },
    "frame.stack": {9: at("PyFrameObject", "f_valuestack"), 11: "0"},
    "frame.generator": {9: at("PyFrameObject", "f_gen"), 11: "0"},
    "frame.state": {10: at("PyFrameObject", "f_state"), 11: "0"},
    "frame.is_entry": {11: at("_PyInterpreterFrame", "is_entry"), 12: "0"},
    "frame.owner": {12: at("_PyInterpreterFrame", "owner")},
    "frame.first_entry_owner": {12: "FRAME_OWNED_BY_CSTACK", 14: "FRAME_OWNED_BY_INTERPRETER"},
    "frame.copy_index": {14: "COPY_INDEX"},
    "code.name": {9: at("PyCodeObject", "co_name"), 11: at("PyCodeObject", "co_qualname")},
    "code.file": {9: at("PyCodeObject", "co_filename")},
    "code.first_line": {9: at("PyCodeObject", "co_firstlineno")},
    "code.lines": {9: at("PyCodeObject", "co_lnotab"), 10: at("PyCodeObject", "co_linetable")},
    "code.instructions": {11: at("PyCodeObject", "co_code_adaptive")},
    "code.copies": {14: "COPIES"},
    "function.code": {9: at("PyFunctionObject", "func_code"), 11: "0"},
    "function.name": {9: at("PyFunctionObject", "func_qualname"), 11: "0"},
    "generator.name": {9: at("PyGenObject", "gi_qualname"), 11: "0"},
    "generator.frame": {9: at("PyGenObject", "gi_frame"), 11: at("PyGenObject", "gi_iframe")},
    "generator.state": {11: at("PyGenObject", "gi_frame_state")},
    "object.type": {9: at("PyObject", "ob_type")},
    "object.size": {9: "sizeof(PyObject)"},
    "object.managed_dict": {11: "3 * sizeof(void *)", 13: "-MANAGED_DICT_OFFSET"},
    "type.name": {9: at("PyTypeObject", "tp_name")},
    "type.flags": {9: at("PyTypeObject", "tp_flags")},
    "type.instance_size": {9: at("PyTypeObject", "tp_basicsize")},
    "type.dict_offset": {9: at("PyTypeObject", "tp_dictoffset")},
    "type.dict": {9: at("PyTypeObject", "tp_dict")},
    "type.bases": {9: at("PyTypeObject", "tp_mro")},
    "type.shared_keys": {9: at("PyHeapTypeObject", "ht_cached_keys")},
    "string.state": {9: at("PyASCIIObject", "state")},
    "string.kind_shift": {9: "kind_shift()"},
    "string.ascii_size": {9: "sizeof(PyASCIIObject)"},
    "string.compact_size": {9: "sizeof(PyCompactUnicodeObject)"},
    "bytes.data": {9: at("PyBytesObject", "ob_sval")},
    "dict.keys": {9: at("PyDictObject", "ma_keys")},
    "dict.values": {9: at("PyDictObject", "ma_values")},
    "set.mask": {9: at("PySetObject", "mask")},
    "set.table": {9: at("PySetObject", "table")},
}

PROGRAM = """
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <stddef.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#include <internal/pycore_object.h>
#endif
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#endif
#ifdef Py_GIL_DISABLED
#define FREE_THREADED 1
#define COPY_INDEX offsetof(_PyInterpreterFrame, tlbc_index)
#define COPIES offsetof(PyCodeObject, co_tlbc)
#else
enum { FREE_THREADED, COPY_INDEX = 0, COPIES = 0 };
#endif

static int kind_shift(void)
{
    PyASCIIObject string = {.state.kind = 1};
    unsigned state;
    memcpy(&state, &string.state, sizeof state);
    return __builtin_ctz(state);
}

int main(void) { %s }
"""


def measure(package: str) -> dict[str, str]:
    prefix = Path(subprocess.check_output(["tools/conda", package], text=True).strip())
    headers = next(prefix.glob("include/python3*/Python.h")).parent
    minor = int(package.rpartition(".")[2])
    wanted = {
        name: values[max(since for since in values if since <= minor)]
        for name, values in MEMBERS.items()
        if min(values) <= minor
    }
    source = PROGRAM % "".join(f'printf("%ld ", (long)({value}));' for value in wanted.values())
    with tempfile.TemporaryDirectory() as folder:
        command = ["cc", "-w", "-xc", "-", f"-I{headers}", "-o", f"{folder}/measure"]
        subprocess.run(command, input=source, text=True, check=True)
        values = subprocess.check_output([f"{folder}/measure"], text=True).split()
    return {name: value for name, value in zip(wanted, values) if value != "0"}


def row(values: dict[str, str]) -> str:
    plain = []
    groups: dict[str, list[str]] = {}
    for name, value in values.items():
        group, _, member = name.rpartition(".")
        if group:
            groups.setdefault(group, []).append(f".{member} = {value}")
        else:
            plain.append(f".{member} = {value},")
    nested = [f".{group} = {{{', '.join(members)}}}," for group, members in groups.items()]
    return "{\n" + "\n".join(plain + nested) + "\n},\n"


if __name__ == "__main__":
    OUTPUT.write_text(
        "/* Written by tools/python_layouts.py. */\n"
        '#include "symbols/runtimes/python/layout.h"\n\n'
        "const struct python_layout python_layouts[] = {\n"
        + "".join(row(measure(package)) for package in PACKAGES)
        + "{0},\n};\n"
    )
    subprocess.run(["clang-format", "-i", OUTPUT], check=True)
