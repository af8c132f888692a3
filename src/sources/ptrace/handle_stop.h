/* The heart of the engine: classifies one stop, hands it on, and resumes the task. */
#pragma once

struct engine;
struct stop;

void handle_stop(struct engine *engine, const struct stop *stop);
