/* What every process reports, under the names that Prometheus's own clients use. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/log.h"
#include "base/metrics.h"
#include "base/system.h"

static int64_t started_ms;

__attribute__((constructor)) static void note_start(void)
{
    started_ms = system_epoch_ms();
}

static void put_times(struct metrics *out)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    metrics_open(out, (struct metric_family){METRIC_SECONDS_TOTAL, "process_cpu_seconds_total",
                                             "User and system time, of all threads."});
    metrics_put(out, (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000 +
                         (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000);
    metrics_open(out, (struct metric_family){METRIC_SECONDS, "process_start_time_seconds",
                                             "When it started, since the epoch."});
    metrics_put(out, started_ms);
}

static void put_memory(struct metrics *out)
{
    FILE *file = fopen("/proc/self/statm", "re");
    if (file == NULL)
        return;
    char line[128];
    struct slice fields = {line, fread(line, 1, sizeof line, file)};
    fclose(file);
    slice_cut(&fields, ' ');
    uint64_t pages;
    if (slice_to_u64(slice_cut(&fields, ' '), &pages))
        metrics_gauge(out, "process_resident_memory_bytes", "Memory in RAM.",
                      (int64_t)pages * getpagesize());
}

static int64_t count_descriptors(int64_t max)
{
    DIR *folder = opendir("/proc/self/fd");
    if (folder == NULL)
        return errno == EMFILE ? max : 0;
    int64_t count = -1; /* The folder's own is listed too. */
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

void metrics_put_process(struct metrics *out)
{
    put_times(out);
    put_memory(out);
    int64_t max = sysconf(_SC_OPEN_MAX);
    metrics_gauge(out, "process_open_fds", "Open file descriptors.", count_descriptors(max));
    metrics_gauge(out, "process_max_fds", "The limit on those.", max);
    metrics_counter(out, "hailer_log_lines_dropped_total",
                    "Lines lost because standard error was not read.", log_dropped());
    metrics_open(out, (struct metric_family){METRIC_GAUGE, "hailer_build_info", "The release."});
    metrics_label(out, "version", SLICE(HAILER_VERSION));
    metrics_put(out, 1);
}
