// SPDX-License-Identifier: GPL-2.0-only
/* Reach a buffer's rings through the device. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device.h"
#include "error.h"

int kt_device_open(void)
{
	int fd = open(KTRACE_DEVICE, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return kt_fail(errno == ENOENT ? ENODEV : errno, "cannot open %s: %s",
			       KTRACE_DEVICE, g_strerror(errno));
	return fd;
}

/* To something else than a buffer. */
static int attach_to(uint32_t flags)
{
	struct ktrace_attach_request request = { .flags = flags };
	int fd = kt_device_open(), err;

	if (fd < 0 || !ioctl(fd, KTRACE_IOC_ATTACH, &request))
		return fd;
	err = kt_fail_errno("cannot attach to %s", KTRACE_DEVICE);
	close(fd);
	return err;
}

int kt_device_await_freezes(bool thaws)
{
	return attach_to(KTRACE_ATTACH_FREEZES | (thaws ? KTRACE_ATTACH_THAWS : 0));
}

void *kt_device_map_region(uint64_t size)
{
	int fd = attach_to(KTRACE_ATTACH_REGION);
	void *region;

	if (fd < 0)
		return NULL;
	region = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
	if (region == MAP_FAILED)
		kt_set_system_error("cannot map the region");
	close(fd);
	return region == MAP_FAILED ? NULL : region;
}

int kt_device_attach(struct kt_device *device, const struct ktrace_buffer_info *buffer,
		     uint32_t flags)
{
	struct ktrace_attach_request request = { .buffer = buffer->id, .flags = flags };
	int fd = kt_device_open(), err;

	if (fd < 0)
		return fd;
	if (ioctl(fd, KTRACE_IOC_ATTACH, &request)) {
		if (errno == EBUSY)
			err = kt_fail(EBUSY,
				      "buffer %s is busy: in discard mode it has one consumer, but a snapshot can still copy it",
				      buffer->name);
		else
			err = kt_fail_errno("cannot attach to buffer %s", buffer->name);
		close(fd);
		return err;
	}
	*device = (struct kt_device){ fd, buffer, request.image_size, request.nr_cpus,
				      request.pid };
	return 0;
}

void *kt_device_map(const struct kt_device *device, uint32_t cpu, uint64_t offset, uint64_t size)
{
	void *image = mmap(NULL, size, PROT_READ, MAP_SHARED, device->fd,
			   (off_t)(cpu * device->image_size + offset));

	if (image != MAP_FAILED)
		return image;
	kt_set_system_error("cannot map the ring of buffer %s on CPU %u", device->buffer->name,
			    cpu);
	return NULL;
}
