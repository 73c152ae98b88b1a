#include "symbols/find/verify.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

static const uint64_t page_sizes[] = { 4096, 16384, 65536 };

static uint64_t pages_spanned(uint64_t start, uint64_t end, uint64_t page)
{
	return roundup(end, page) - start / page * page;
}

bool address_of_mapping(const struct binary_identity *identity, const struct elf_file *file,
			uint64_t *address)
{
	for (size_t i = 0; i < COUNT_OF(page_sizes); i++) {
		size_t matches = 0;

		VECTOR_EACH(segment, &file->segments) {
			if (segment->p_flags & PF_X &&
			    identity->length == pages_spanned(segment->p_vaddr,
							      segment->p_vaddr + segment->p_memsz,
							      page_sizes[i])) {
				*address = segment->p_vaddr / page_sizes[i] * page_sizes[i];
				matches++;
			}
		}
		if (matches)
			return matches == 1;
	}
	return false;
}

/* A loader maps one segment, or first reserves room for all; other programs map the whole file. */
static bool loader_would_map(const struct binary_identity *identity, const struct elf_file *file)
{
	for (size_t i = 0; i < COUNT_OF(page_sizes); i++) {
		uint64_t page = page_sizes[i];

		if (!identity->offset && identity->length == roundup(file->image_size, page))
			return true;
		VECTOR_EACH(segment, &file->segments) {
			const GElf_Phdr *last = &VECTOR_LAST(&file->segments);
			uint64_t start = segment->p_vaddr;

			if (identity->offset == segment->p_offset / page * page &&
			    (identity->length ==
				     pages_spanned(start, start + segment->p_filesz, page) ||
			     identity->length ==
				     pages_spanned(start, last->p_vaddr + last->p_memsz, page)))
				return true;
		}
	}
	return false;
}

/* Whether stat() may give another inode number than the kernel recorded for the same file. */
static bool renumbers_inodes(int descriptor)
{
	struct statfs system;

	return !fstatfs(descriptor, &system) &&
	       (system.f_type == OVERLAYFS_SUPER_MAGIC || system.f_type == FUSE_SUPER_MAGIC ||
		system.f_type == V9FS_MAGIC || system.f_type == NFS_SUPER_MAGIC);
}

/* What tells apart the files that have had one inode number. 0 if the file system keeps it back. */
static uint32_t generation_of(int descriptor)
{
	/* The request is declared with a long, but file systems store an int. */
	uint32_t generation[2] = { 0 };

	return ioctl(descriptor, FS_IOC_GETVERSION, generation) ? 0 : generation[0];
}

struct file_dates {
	int64_t born; /* DISTANT_PAST if unknown */
	int64_t modified, changed;
};

static struct file_dates dates_of(int descriptor, const struct stat *status)
{
	struct statx more;
	bool has_birth = !statx(descriptor, "", AT_EMPTY_PATH, STATX_BTIME, &more) &&
			 more.stx_mask & STATX_BTIME;

	return (struct file_dates){
		has_birth ? date_from(more.stx_btime.tv_sec, more.stx_btime.tv_nsec) : DISTANT_PAST,
		date_from(status->st_mtim.tv_sec, status->st_mtim.tv_nsec),
		date_from(status->st_ctim.tv_sec, status->st_ctim.tv_nsec),
	};
}

/* Package managers put a new file in place; they never write over an old one. */
static bool is_packaged(const char *path)
{
	return !strncmp(path, "/usr/", 5) ? strncmp(path, "/usr/local/", 11) != 0
					  : !strncmp(path, "/lib", 4) || !strncmp(path, "/bin/", 5);
}

static const char *objection_to_dates(const struct origin *origin,
				      const struct binary_identity *identity,
				      const struct stat *status, struct file_dates dates)
{
	int64_t mapped = origin_latest(origin, identity->time);
	int64_t closer = origin_estimate(origin, identity->time).latest;

	/*
	 * The recording's own date is too late if it was copied. To go by its clock instead takes a
	 * sign that this is the machine's: the same kernel, or a file that was there by that time.
	 */
	if ((origin->same_release && identity->inode) ||
	    (dates.born != DISTANT_PAST && dates.born <= closer))
		mapped = closer;
	/* A date of modification that is after the last change was set by hand, and says nothing.
	 */
	if (MIN(dates.modified, dates.changed) > mapped)
		return "it was modified after it ran";
	if (dates.born > mapped)
		return "it was created after the recorded one ran";
	/*
	 * `cp -p` writes over a file and gives it an old date, which leaves only the date of
	 * change. That also moves when perf links a file into its cache, so it counts only with
	 * more signs.
	 */
	if (dates.changed > mapped && dates.modified < dates.born && status->st_nlink == 1 &&
	    !is_packaged(identity->path))
		return "it was changed after it ran, and carries the date of another file";
	return NULL;
}

static bool is_on_recorded_device(const struct binary_identity *identity, const struct stat *status)
{
	return major(status->st_dev) == identity->device_major &&
	       minor(status->st_dev) == identity->device_minor;
}

static const char *objection_to_inode(const struct origin *origin,
				      const struct binary_identity *identity, int descriptor,
				      const struct stat *status, bool changed_since)
{
	const char *elsewhere = "the recording is from another machine";

	if (!identity->inode)
		return origin->other_host ? elsewhere : NULL;

	/* Device numbers prove nothing: btrfs and overlayfs show others, and a restart moves them.
	 */
	bool same_device = is_on_recorded_device(identity, status);
	bool same_inode = same_device ? status->st_ino == identity->inode
				      : (uint32_t)status->st_ino == (uint32_t)identity->inode;

	if (!same_inode && origin->other_host)
		return elsewhere;
	if (!same_inode)
		return same_device || changed_since || !renumbers_inodes(descriptor)
			       ? "its inode differs from the recorded one"
			       : NULL;

	uint32_t generation = identity->generation ? generation_of(descriptor) : 0;

	if (generation)
		return generation == (uint32_t)identity->generation
			       ? NULL
			       : "it is a new file under the recorded inode number";
	/* Each container of one image has a host name of its own. */
	return origin->other_host && !(origin->same_release && renumbers_inodes(descriptor))
		       ? elsewhere
		       : NULL;
}

const char *objection_to_file(const struct origin *origin, const struct binary_identity *identity,
			      int descriptor, const struct stat *status,
			      const struct elf_file *file)
{
	struct file_dates dates = dates_of(descriptor, status);
	bool changed_since = dates.changed > origin_latest(origin, identity->time);
	const char *objection =
		objection_to_inode(origin, identity, descriptor, status, changed_since);

	if (!objection)
		objection = objection_to_dates(origin, identity, status, dates);
	if (objection || identity->kind != BINARY_FILE)
		return objection;

	/* Programs can map or protect any part of a file, so a size counts only in case of doubt.
	 */
	bool is_doubtful =
		changed_since || (identity->generation &&
				  dates.changed > origin_estimate(origin, identity->time).earliest);

	if (identity->offset >= file->image_size ||
	    (is_doubtful && !loader_would_map(identity, file)))
		return "its segments do not fit the recorded mapping";
	return NULL;
}

bool was_replaced_while_recording(const struct origin *origin,
				  const struct binary_identity *identity, int descriptor,
				  const struct stat *status)
{
	/* An id that came with the mapping, in place of the inode, was read by the kernel. */
	if (!identity->inode || !origin->may_be_this_boot)
		return false;

	struct file_dates dates = dates_of(descriptor, status);
	int64_t made = MAX(dates.born, dates.modified);
	uint64_t end = origin->context.last_time;

	/* perf may wait long after its last sample, but a copy of the recording has a later date.
	 */
	if (!end || made >= MIN(origin->written, origin_estimate(origin, end).latest + SECOND))
		return false;
	if (made > origin_latest(origin, identity->time))
		return true;
	return identity->time && made > origin_estimate(origin, identity->time).earliest &&
	       objection_to_inode(origin, identity, descriptor, status, true);
}
