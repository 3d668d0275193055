// SPDX-License-Identifier: GPL-2.0-only
/* A thread that samples the vital signs, and writes them as marks so that dumps have them. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>
#include <libktrace/trace.h>

#include "control/netlink.h"
#include "counters.h"
#include "error.h"
#include "memory.h"
#include "nanoseconds.h"
#include "vitals.h"

#define MINUTE		(60 * KT_SECOND)
/* While there is no buffer for them, samples are only tries. */
#define RETRY_SECONDS	5
#define STACK_SIZE	(256 << 10)

/* The consumers are counted again once so large a part of the memory has come or gone. */
#define MOVED_PART	64
#define SHORT_PART	8
/* Counting takes at most one part in so many of a CPU; and more while memory is short. */
#define USUAL_DUTY	400
#define SHORT_DUTY	20

struct ktrace_sampler {
	struct ktrace_control *control;
	pthread_t thread;
	GMutex lock;
	GCond changed;
	bool stopping;			/* under the lock */

	/* The rest is the thread's. */
	int files[KT_NR_PROC_FILES];
	GString *buffer, *memory, *sample;
	struct kt_counters *last_second, *last_minute;
	uint64_t minute_at;
	struct census {
		GString *text;
		uint64_t time, took_ns;
		uint64_t available;	/* KiB, at that time */
	} census;
};

static uint64_t cpu_time(void)
{
	struct timespec time = { 0 };

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * KT_SECOND + time.tv_nsec;
}

/* Returns true if it has counted them. */
static bool count_consumers(struct ktrace_sampler *sampler, struct kt_memory_level level,
			    uint64_t now)
{
	struct census *census = &sampler->census;
	uint64_t duty = level.available < level.total / SHORT_PART ? SHORT_DUTY : USUAL_DUTY;
	uint64_t moved = MAX(level.available, census->available) -
			 MIN(level.available, census->available), start;

	if (now < census->time + duty * census->took_ns ||
	    (census->time && now < census->time + MINUTE && moved < level.total / MOVED_PART))
		return false;
	start = cpu_time();
	kt_sample_consumers(g_string_truncate(census->text, 0), sampler->buffer);
	*census = (struct census){ census->text, now, cpu_time() - start, level.available };
	return true;
}

/*
 * The disks come last but for the consumers, as there may be more of them than there is room for.
 */
static int write_sample(struct ktrace_sampler *sampler, const char *buffer, size_t size,
			struct kt_counters **last, struct kt_counters *now, bool with_census)
{
	const GString *census = sampler->census.text;
	GString *sample = g_string_assign(sampler->sample, sampler->memory->str);

	kt_sample_counters(sample, *last, now, sampler->buffer);
	if (with_census && census->len) {
		kt_sample_fit(sample, MAX(size - MIN(census->len, size), size * 2 / 3));
		g_string_append_printf(sample, " %s", census->str);
	}
	kt_sample_fit(sample, size);
	kt_counters_unref(*last);
	*last = kt_counters_ref(now);
	return kt_mark_as(sampler->control, buffer, KT_VITALS_PROBE, sample->str);
}

static GString *start_text(GString *text)
{
	kt_sample_add(g_string_truncate(text, 0), "version", NULL, KT_VITALS_VERSION);
	return text;
}

/* Returns false if there is no buffer for it. One that is stopped has a blind span of its own. */
static bool take_sample(struct ktrace_sampler *sampler, bool wanted)
{
	struct kt_counters *counters = kt_counters_read(sampler->files, sampler->buffer);
	struct kt_memory_level level =
		kt_sample_memory(start_text(sampler->memory),
				 kt_reread(sampler->files[KT_PROC_MEMINFO], sampler->buffer));
	uint64_t now = ktrace_now();
	bool counted = wanted && count_consumers(sampler, level, now);

	wanted = write_sample(sampler, KT_SECONDS_BUFFER, KT_MAX_SECOND_SAMPLE,
			      &sampler->last_second, counters, counted) != -ENOENT;
	if (now >= sampler->minute_at + MINUTE) {
		write_sample(sampler, KT_MINUTES_BUFFER, KT_MAX_MINUTE_SAMPLE,
			     &sampler->last_minute,
			     counters, sampler->census.time > sampler->minute_at);
		sampler->minute_at = now;
	}
	kt_counters_unref(counters);
	return wanted;
}

/* Returns false if it is to stop. */
static bool pause_until(struct ktrace_sampler *sampler, int64_t time_us)
{
	g_autoptr(GMutexLocker) held = g_mutex_locker_new(&sampler->lock);

	while (!sampler->stopping && g_cond_wait_until(&sampler->changed, &sampler->lock, time_us))
		;
	return held && !sampler->stopping;
}

static void *run_sampler(void *context)
{
	struct ktrace_sampler *sampler = context;
	int64_t due = g_get_monotonic_time() + G_USEC_PER_SEC;
	bool wanted = false;

	while (pause_until(sampler, due)) {
		wanted = take_sample(sampler, wanted);
		/* Samples that are late are not made up for. */
		due = MAX(due + (int64_t)(wanted ? 1 : RETRY_SECONDS) * G_USEC_PER_SEC,
			  g_get_monotonic_time() + G_USEC_PER_SEC / 2);
	}
	/* So that a report does not take its silence for a stall. */
	kt_sample_add(start_text(sampler->sample), "stopped", NULL, 1);
	kt_mark_as(sampler->control, KT_SECONDS_BUFFER, KT_VITALS_PROBE, sampler->sample->str);
	return NULL;
}

static void free_sampler(struct ktrace_sampler *sampler)
{
	for (int i = 0; i < KT_NR_PROC_FILES; i++)
		if (sampler->files[i] >= 0)
			close(sampler->files[i]);
	kt_counters_unref(sampler->last_second);
	kt_counters_unref(sampler->last_minute);
	g_string_free(sampler->buffer, true);
	g_string_free(sampler->memory, true);
	g_string_free(sampler->sample, true);
	g_string_free(sampler->census.text, true);
	g_cond_clear(&sampler->changed);
	g_mutex_clear(&sampler->lock);
	ktrace_control_close(sampler->control);
	g_free(sampler);
}

/* The thread has a small stack, as that may be locked in memory, and takes no signals. */
static int start_thread(struct ktrace_sampler *sampler)
{
	pthread_attr_t attributes;
	sigset_t all;
	int err;

	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	pthread_attr_setsigmask_np(&attributes, &all);
	err = pthread_create(&sampler->thread, &attributes, run_sampler, sampler);
	pthread_attr_destroy(&attributes);
	return err;
}

struct ktrace_sampler *ktrace_sampler_start(void)
{
	static const char *const paths[KT_NR_PROC_FILES] = {
		"/proc/stat", "/proc/diskstats", "/proc/meminfo",
		"/proc/pressure/cpu", "/proc/pressure/memory", "/proc/pressure/io",
	};
	struct ktrace_control *control = ktrace_control_open();
	struct ktrace_sampler *sampler;
	int err;

	if (!control)
		return NULL;
	sampler = g_new(struct ktrace_sampler, 1);
	*sampler = (struct ktrace_sampler){
		.control = control, .minute_at = ktrace_now(),
		.buffer = g_string_new(NULL), .memory = g_string_new(NULL),
		.sample = g_string_new(NULL), .census.text = g_string_new(NULL),
	};
	g_mutex_init(&sampler->lock);
	g_cond_init(&sampler->changed);
	/* They stay open, so that reading them needs no memory when that is short. */
	for (int i = 0; i < KT_NR_PROC_FILES; i++)
		sampler->files[i] = open(paths[i], O_RDONLY | O_CLOEXEC);
	sampler->last_second = kt_counters_read(sampler->files, sampler->buffer);
	sampler->last_minute = kt_counters_ref(sampler->last_second);
	err = start_thread(sampler);
	if (!err)
		return sampler;
	free_sampler(sampler);
	kt_set_error(err, "cannot start the sampler of vital signs: %s", g_strerror(err));
	return NULL;
}

void ktrace_sampler_stop(struct ktrace_sampler *sampler)
{
	if (!sampler)
		return;
	g_mutex_lock(&sampler->lock);
	sampler->stopping = true;
	g_cond_signal(&sampler->changed);
	g_mutex_unlock(&sampler->lock);
	pthread_join(sampler->thread, NULL);
	free_sampler(sampler);
}
