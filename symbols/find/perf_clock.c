#include "symbols/find/perf_clock.h"

#include <linux/perf_event.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/cursor.h"
#include "base/file.h"

static struct clock_reading reading;

/* An event that counts nothing still stamps the news that this thread was given its name again. */
static void take_reading(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.exclude_kernel = true,
		.comm = true,
		.sample_id_all = true,
	};
	AUTO_CLOSE int event =
		(int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *ring = mmap(NULL, 2 * page, PROT_READ, MAP_SHARED, event, 0);
	char name[16] = "";

	if (ring == MAP_FAILED)
		return;
	prctl(PR_GET_NAME, name);
	prctl(PR_SET_NAME, name);
	clock_gettime(CLOCK_REALTIME, &reading.after);

	const struct perf_event_header *record = (const void *)(ring + page);

	if (record->type == PERF_RECORD_COMM)
		reading.time = load_u64(ring + page + record->size - sizeof(uint64_t), false);
	munmap(ring, 2 * page);
}

struct clock_reading perf_clock_read(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, take_reading);
	return reading;
}
