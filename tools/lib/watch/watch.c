// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <libktrace/control.h>
#include <libktrace/watch.h>

#include "catalog/inventory.h"
#include "trace/live/device.h"
#include "error.h"
#include "trace/store/folder.h"
#include "kmsg.h"
#include "state/gather.h"
#include "trace/names.h"
#include "trace/store/shelf.h"
#include "trace/live/snapshot.h"
#include "trace/store/writer.h"

/* In a storm, each incident of a cause is followed by twice as long without one. */
#define FREE_INCIDENTS	3
#define MIN_HOLDOFF_MS	5000
#define MAX_HOLDOFF_MS	3600000
/* A storm is over when its cause has stayed away for this long after a holdoff. */
#define CALM_MS		600000
/* Each buffer notes one trouble at a time of its own. */
#define SAME_TROUBLE_MS	500
#define NSEC_PER_MSEC	1000000ULL

/* The OOM reaper starts 2 s after a kill. */
#define MEMORY_WAIT_MS	3000
#define MEMORY_POLL_MS	20
#define ENOUGH_KIB	(16 << 10)
/* The copy of the rings takes at most so small a part of the memory that is available. */
#define COPY_SHARE	8
/* Naming addresses takes up to 20 MiB, for the symbols. */
#define NAMES_KIB	(40 << 10)
/* Reading the tasks takes about 25 MiB, for the symbols and the types. */
#define TASKS_KIB	(64 << 10)

struct ktrace_watch {
	struct ktrace_control *control;
	int fd;
	int meminfo;
	struct kt_shelf *shelf;		/* or NULL */
	struct storm {
		unsigned int incidents;
		uint32_t holdoff_ms;
		uint64_t over_at_ms;
	} storms[KTRACE_NR_CAUSES];
	uint64_t quiet_until[KTRACE_NR_CAUSES];	/* earlier episodes make no incident */
	bool counted[KTRACE_NR_CAUSES];		/* in their storms, for this incident */
	struct ktrace_episode episode;		/* of this incident */
	struct ktrace_incident incident;
};

/* The kernel allocates only for the first read of the file, so that is done at the start. */
static uint64_t available_kib(const struct ktrace_watch *watch)
{
	static const char key[] = "MemAvailable:";
	char text[256] = "";
	const char *line = pread(watch->meminfo, text, sizeof(text) - 1, 0) > 0 ?
			   strstr(text, key) : NULL;

	return line ? strtoull(line + strlen(key), NULL, 10) : ENOUGH_KIB;
}

struct ktrace_watch *ktrace_watch_open(const char *path, uint64_t max_size)
{
	struct ktrace_watch *watch = g_new0(struct ktrace_watch, 1);
	int err;

	watch->meminfo = open("/proc/meminfo", O_RDONLY | O_CLOEXEC);
	available_kib(watch);
	for (int cause = 0; cause < KTRACE_NR_CAUSES; cause++)
		watch->quiet_until[cause] = ktrace_now();
	watch->control = ktrace_control_open();
	watch->fd = watch->control ? kt_device_await_freezes(path) : kt_errno();
	if (watch->fd >= 0 && path)
		watch->shelf = kt_shelf_open(path, KT_SHELF_INCIDENTS, max_size);
	if (watch->fd >= 0 && (watch->shelf || !path))
		return watch;
	err = errno;
	ktrace_watch_close(watch);
	errno = err;
	return NULL;
}

void ktrace_watch_close(struct ktrace_watch *watch)
{
	if (!watch)
		return;
	if (watch->fd >= 0)
		close(watch->fd);
	if (watch->meminfo >= 0)
		close(watch->meminfo);
	kt_shelf_close(watch->shelf);
	ktrace_control_close(watch->control);
	g_free(watch);
}

static uint32_t next_holdoff(struct storm *storm)
{
	uint64_t now_ms = ktrace_now() / NSEC_PER_MSEC;

	if (now_ms > storm->over_at_ms)
		*storm = (struct storm){ 0 };
	if (++storm->incidents >= FREE_INCIDENTS)
		storm->holdoff_ms = CLAMP(2 * storm->holdoff_ms, MIN_HOLDOFF_MS, MAX_HOLDOFF_MS);
	storm->over_at_ms = now_ms + storm->holdoff_ms + CALM_MS;
	return storm->holdoff_ms;
}

/* One incident serves all that had happened when its copy of the catalog was made. */
static void count_episode(struct ktrace_watch *watch, const struct ktrace_episode *episode)
{
	uint32_t cause = episode->marker.cause;
	uint64_t holdoff_ms = watch->counted[cause] ? 0 : next_holdoff(&watch->storms[cause]);
	uint64_t same_ms = episode->kind == KTRACE_EPISODE_TROUBLE ? SAME_TROUBLE_MS : 0;

	watch->counted[cause] = true;
	watch->quiet_until[cause] = MAX(watch->quiet_until[cause],
					holdoff_ms ?
						ktrace_now() + holdoff_ms * NSEC_PER_MSEC :
						episode->marker.time + same_ms * NSEC_PER_MSEC);
}

/* Only those that were frozen before the saving began: a later freeze is the next incident. */
static int thaw(struct ktrace_watch *watch, const struct ktrace_inventory *inventory)
{
	const struct ktrace_buffer_info *buffer;

	ktrace_for_each_buffer(buffer, inventory) {
		uint32_t cause = buffer->frozen.cause;
		int err = cause ? ktrace_buffer_thaw(watch->control, buffer->name,
						     watch->storms[cause].holdoff_ms) : 0;

		if (err && err != -ENOENT)
			return err;
	}
	return 0;
}

static const char *next_path(struct ktrace_watch *watch)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *date = g_date_time_format(now, "%Y%m%dT%H%M%S");
	g_autofree char *suffix = g_strdup_printf("-%s-%s", date,
						  ktrace_cause_name(watch->incident.marker.cause));

	return kt_shelf_next(watch->shelf, suffix);
}

static int save_events(struct ktrace_writer *writer)
{
	struct ktrace_totals totals;
	int ret;

	kt_writer_fit_to_disk(writer);
	while ((ret = ktrace_writer_step(writer, &totals)) > 0)
		;
	return ret;
}

static struct ktrace_trace *copy_rings(const struct ktrace_watch *watch, bool *whole)
{
	struct ktrace_trace *trace = kt_trace_open_all_rings((available_kib(watch) << 10) /
							     COPY_SHARE, whole);
	struct kt_journal *journal = trace ? kt_inventory_journal(trace->inventory) : NULL;

	if (journal)
		journal->incident = kt_journal_find(journal, &watch->episode);
	return trace;
}

/* Reads the tasks in a thread of its own, so that a disk that hangs does not make that late. */
struct task_reader {
	const struct ktrace_inventory *inventory;
	struct kt_state *state;
	pthread_t thread;
	bool started;
};

static void note_no_tasks(struct task_reader *reader, const char *why)
{
	reader->state = kt_state_new();
	kt_state_lacks(reader->state, "the tasks: %s", why);
}

static void *read_tasks(void *context)
{
	struct task_reader *reader = context;

	reader->state = kt_state_gather_live(reader->inventory);
	if (!reader->state)
		note_no_tasks(reader, ktrace_error());
	return NULL;
}

static void start_task_reader(const struct ktrace_watch *watch, struct task_reader *reader)
{
	int err = available_kib(watch) < TASKS_KIB ?
		  ENOMEM : pthread_create(&reader->thread, NULL, read_tasks, reader);

	reader->started = !err;
	if (err)
		note_no_tasks(reader, err == ENOMEM ? "the machine had too little memory to read them" :
						      g_strerror(err));
}

/* The log is saved first, in case the machine dies before its tasks have been read. */
static void save_state(struct ktrace_writer *writer, struct task_reader *reader, uint64_t log_time)
{
	g_autoptr(kt_state) state = kt_state_new();

	if (writer && (ktrace_writer_sync(writer) || kt_kmsg_read(log_time, state) ||
		       kt_writer_save_state(writer, state)))
		kt_note("the incident has no log: %s", ktrace_error());
	if (reader->started)
		pthread_join(reader->thread, NULL);
	kt_state_merge(state, reader->state);
	kt_state_unref(reader->state);
	if (writer && kt_writer_save_state(writer, state))
		kt_note("the incident has no tasks: %s", ktrace_error());
}

/*
 * The disk may hang, so the rings are copied before it is touched. The machine may be about to
 * die, so the events are on the disk before the log is waited for.
 */
static int save_incident(struct ktrace_watch *watch, const struct ktrace_inventory *inventory)
{
	struct task_reader reader = { .inventory = inventory };
	struct ktrace_incident *incident = &watch->incident;
	const struct ktrace_clocks *clocks = &ktrace_inventory_machine(inventory)->clocks;
	uint64_t log_time = incident->marker.time + clocks->log - clocks->monotonic;
	g_autofree char *folder = NULL;
	struct ktrace_writer *writer;
	struct ktrace_trace *trace;
	const char *path;
	bool whole;
	int err;

	trace = copy_rings(watch, &whole);
	err = whole ? thaw(watch, inventory) : 0;
	start_task_reader(watch, &reader);
	if (trace && !reader.started && available_kib(watch) < NAMES_KIB) {
		kt_names_use_symtab(trace->names, kt_symtab_new(NULL, 0, NULL));
		kt_state_lacks(reader.state,
			       "the names of addresses in vmlinux: the machine had too little memory to read them");
	}
	path = next_path(watch);
	folder = g_build_filename(path, KT_FOLDER_INSIDE, NULL);
	writer = trace ? ktrace_writer_open(trace, folder, KTRACE_FORM_STREAMS) : NULL;
	if (!writer || save_events(writer))
		kt_note("the incident is %s: %s", writer ? "saved only in part" : "not saved",
			ktrace_error());
	if (!whole)
		err = thaw(watch, inventory);
	save_state(writer, &reader, log_time);
	incident->path = writer ? path : NULL;
	ktrace_writer_close(writer);
	ktrace_trace_close(trace);
	malloc_trim(0);
	if (!incident->path)
		kt_shelf_discard(watch->shelf);
	else if (!kt_shelf_make_room(watch->shelf, kt_disk_usage(path)))
		kt_note("%s alone is above the size limit", path);
	return err;
}

/* A freeze that lasts is news however old it is. The module may also have ended one for us. */
static bool find_incident(struct ktrace_watch *watch, const struct ktrace_inventory *inventory)
{
	struct ktrace_incident *incident = &watch->incident;
	const struct ktrace_episode *episode;

	*incident = (struct ktrace_incident){ 0 };
	memset(watch->counted, 0, sizeof(watch->counted));
	ktrace_for_each_episode(episode, inventory) {
		const struct ktrace_buffer_info *buffer = ktrace_inventory_buffer(inventory,
										  episode->buffer);
		const struct ktrace_marker *marker = &episode->marker;

		if (!marker->cause || !buffer ||
		    (episode->until && marker->time <= watch->quiet_until[marker->cause]))
			continue;
		count_episode(watch, episode);
		if (incident->marker.cause)
			continue;
		watch->episode = *episode;
		incident->marker = *marker;
		incident->froze = episode->kind == KTRACE_EPISODE_FROZEN;
		incident->holdoff_ms = watch->storms[marker->cause].holdoff_ms;
		g_strlcpy(incident->buffer, buffer->name, sizeof(incident->buffer));
	}
	return incident->marker.cause;
}

/*
 * An OOM kill wakes us before its victim has freed anything. An allocation while the victim
 * exits can make the kernel kill a second process.
 */
static void wait_for_memory(const struct ktrace_watch *watch)
{
	for (int ms = 0; ms < MEMORY_WAIT_MS && available_kib(watch) < ENOUGH_KIB;
	     ms += MEMORY_POLL_MS)
		poll(NULL, 0, MEMORY_POLL_MS);
}

/* Asking also tells the module that we are back, if it has had to end a freeze for us. */
static int wait_for_news(const struct ktrace_watch *watch, int timeout_ms)
{
	struct pollfd news = { .fd = watch->fd, .events = POLLPRI };
	int ret = ioctl(watch->fd, KTRACE_IOC_NEWS) ?: poll(&news, 1, timeout_ms);

	if (ret > 0 && news.revents)
		ret = ioctl(watch->fd, KTRACE_IOC_NEWS);
	if (ret < 0)
		return errno == EINTR ? 0 : kt_fail_errno("cannot wait for an incident");
	return ret;
}

int ktrace_watch_next(struct ktrace_watch *watch, int timeout_ms,
		      const struct ktrace_incident **incident)
{
	struct ktrace_inventory *inventory;
	int ret = wait_for_news(watch, timeout_ms);

	if (ret <= 0)
		return ret;
	wait_for_memory(watch);
	inventory = ktrace_control_inventory(watch->control);
	if (!inventory)
		return kt_errno();
	*incident = &watch->incident;
	ret = find_incident(watch, inventory);
	if (ret && watch->shelf)
		ret = save_incident(watch, inventory) ?: 1;
	ktrace_inventory_free(inventory);
	return ret;
}
