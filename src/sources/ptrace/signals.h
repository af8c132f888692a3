/* The program's own signals and job control, passed on as they would happen untraced. */
#pragma once

struct task;

void signals_on_delivery_stop(struct task *task);

/* PTRACE_EVENT_STOP: a group stop, its end, or an interruption by the engine. */
void signals_on_event_stop(struct task *task);
