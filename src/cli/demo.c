/* hailer demo */
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/serve.h"
#include "net/address.h"

enum { OPEN_FOLDERS_MAX = 4 };

struct demo {
    struct show *show;
    enum err err;
    struct diag diag;
};

/* A terminal that closes must not leave the store behind. */
static void on_hangup(int number)
{
    (void)number;
    raise(SIGTERM);
}

static void open_city(void *context, const char *address)
{
    struct demo *demo = context;
    signal(SIGHUP, on_hangup);
    demo->err = show_start(demo->show, address, &demo->diag);
    if (demo->err != OK) {
        raise(SIGTERM);
        return;
    }
    printf("\n  The city is awake. Open http://%s/ to watch it; Ctrl-C stops it.\n\n", address);
    fflush(stdout);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static enum err serve_in_temporary_store(struct settings settings, struct demo *demo,
                                         struct diag *diag)
{
    char folder[PATH_MAX];
    const char *parent = getenv("TMPDIR");
    if (parent == NULL || parent[0] == '\0')
        parent = P_tmpdir;
    snprintf(folder, sizeof folder, "%s/hailer-demo-XXXXXX", parent);
    if (mkdtemp(folder) == NULL)
        return FAIL(diag, ERR_UNAVAILABLE, "cannot make a store in %s: %s", parent,
                    strerror(errno));

    settings.data = folder;
    settings.console.demo_speedup = settings.show.speedup;
    enum err err = serve_run(&settings, open_city, demo, diag);
    if (nftw(folder, remove_entry, OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS) != 0)
        LOG_ERROR("cannot remove %s: %s", folder, strerror(errno));
    return err == OK && demo->err != OK ? FAIL(diag, demo->err, "%s", demo->diag.text) : err;
}

enum err command_demo(const struct settings *settings, struct diag *diag)
{
    struct sockaddr_storage address;
    TRY(address_parse(settings->listen, &address, diag));
    if (!address_is_loopback(&address))
        return FAIL(diag, ERR_INVALID,
                    "--listen %s: expected a loopback address, since the demo asks for no token",
                    settings->listen);

    struct demo demo = {0};
    TRY(show_new(&settings->show, &settings->load, &demo.show, diag));
    enum err err = serve_in_temporary_store(*settings, &demo, diag);
    show_free(demo.show);
    return err;
}
