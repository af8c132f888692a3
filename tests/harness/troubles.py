"""Starts the programs of tests/programs/troubles, each of which has faults to choose from."""

import shutil

from .paths import PROGRAM_SOURCES, Unavailable
from .processes import Argument, Process, Processes
from .programs import build

COMPILED = {"c": "troubles.c", "c++": "troubles_cc", "rust": "troubles_rs", "go": "troubles_go"}
INTERPRETED = {"python": ("/usr/bin/python3", "troubles.py"), "node": ("node", "troubles.js")}


def trouble_command(language: str, fault: str) -> list[Argument]:
    if language in COMPILED:
        return [build(f"troubles/{COMPILED[language]}"), fault]
    if language == "java":
        options = ["-Xmx64m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
        return ["java", *options, "-cp", build("troubles/Troubles"), "Troubles", fault]
    interpreter, script = INTERPRETED[language]
    if not shutil.which(interpreter):
        raise Unavailable(f"{interpreter} is not installed")
    return [interpreter, PROGRAM_SOURCES / "troubles" / script, fault]


def start_trouble(processes: Processes, language: str, fault: str) -> Process:
    target = processes.start_ready(*trouble_command(language, fault))
    target.send()
    return target
