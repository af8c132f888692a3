/* A replay at the speed of the run, for a view that has a screen. */
#include "base/clock.h"
#include "session/replayer.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

static void step(struct playback *playback)
{
    struct replayer *replayer = CONTAINER_OF(playback, struct replayer, playback);
    enum play_status status;
    while ((status = player_play(replayer->player, playback->end + 1)) == PLAY_CUE &&
           player_cue(replayer->player) != CUE_MEASURED && player_cue(replayer->player) != CUE_STOP)
        continue;
    uint64_t reached = status == PLAY_CUE ? player_time(replayer->player) : playback->end;
    playback->now = max_u64(playback->now, reached);
    /* All that follows is the detach, which would leave the screen empty. */
    if (status == PLAY_CUE && player_cue(replayer->player) == CUE_STOP)
        playback->end = playback->now;
}

static void seek(struct playback *playback, uint64_t time)
{
    struct replayer *replayer = CONTAINER_OF(playback, struct replayer, playback);
    playback->now = max_u64(playback->start, min_u64(time, playback->end));
    player_seek(replayer->player, playback->now);
    /* What was measured next is partly of the time before. */
    if (playback->now > playback->start)
        step(playback);
    replayer->next_step = 0;
}

static int take_over_signals(void)
{
    static const int taken[] = {SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGWINCH};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        sigaddset(&set, taken[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

static void wait_and_serve(struct stage *stage, struct view *view, int signals, uint64_t deadline)
{
    struct pollfd wakers[] = {{view->fd, POLLIN}, {signals, POLLIN}};
    uint64_t wait = min_u64(excess(deadline, clock_now()), NS_PER_SECOND);
    poll(wakers, COUNT_OF(wakers), (int)((wait + NS_PER_MS - 1) / NS_PER_MS));
    for (struct signalfd_siginfo info;
         wakers[1].revents && read(signals, &info, sizeof info) > 0;) {
        if (info.ssi_signo == SIGWINCH)
            view->signalled(view, SIGWINCH);
        else
            stage->finished = true;
    }
    if (wakers[0].revents)
        view->ready(view);
    if (view->next_tick && view->next_tick <= clock_now())
        view->tick(view, clock_now());
}

void replayer_play_paced(struct replayer *replayer)
{
    struct stage *stage = &replayer->stage;
    struct playback *playback = &replayer->playback;
    struct view *view = stage->acts.items[0]->view;
    int signals = take_over_signals();
    playback->seek = seek;
    playback->step = step;
    player_tell_of_faults(replayer->player);
    while (!stage->finished) {
        bool plays = !playback->is_paused && playback->now < playback->end;
        if (plays && clock_now() >= replayer->next_step) {
            uint64_t before = playback->now;
            step(playback);
            replayer->next_step = clock_now() + (playback->now - before);
        }
        wait_and_serve(stage, view, signals,
                       min_u64(plays ? replayer->next_step : TIME_NEVER, view->next_tick));
    }
    close(signals);
}
