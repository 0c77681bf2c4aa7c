#include "src/machine/hosts.h"

#include "kernels/base/list.h"
#include "src/remote/link.h"
#include "src/remote/remote_backend.h"

#include <stdio.h>

_Static_assert((int)BACKEND_KINDS == (int)BACKEND_COUNT, "the wire has a kind for each back end");

struct host {
    const char *name, *shell;
    struct link *link;
};

static LIST(struct host) hosts;
void (*hosts_drain_callback)(void);

static bool has_open_contexts(const struct link *link)
{
    bool used = false;
    for (int i = 0; i < MAX_SERVED_DEVICES; i++)
        used |= link->contexts[i] != NULL;
    return used;
}

/* A link that failed to connect stays in the table, so the connection is not retried for the host's
   next device. */
static struct link *get_or_open_link(const struct device_settings *settings, const char *name,
                                     char *reason, size_t size)
{
    for (const struct host *x = hosts.items; x && x < hosts.items + hosts.count; x++)
        if (x->name == name && x->shell == settings->remote_shell &&
            x->link->timeout == settings->remote_timeout &&
            !(has_open_contexts(x->link) && (x->link->lost || x->link->draining)))
            return x->link;
    struct link *link =
        link_open(settings->remote_shell, name, settings->remote_timeout, hosts_drain_callback);
    if (link && LIST_ADD(hosts, (struct host){name, settings->remote_shell, link}))
        return link;
    if (link)
        link_close(link);
    snprintf(reason, size, "out of memory");
    return NULL;
}

int list_remote_devices(const struct device_settings *settings, const char *host,
                        struct device_name names[MAX_DEVICES], char *reason, size_t size)
{
    struct remote_name found[MAX_DEVICES];
    struct link *link = get_or_open_link(settings, host, reason, size);
    const int count = link ? remote_list_gpus(link, found, MAX_DEVICES) : 0;
    if (link && count <= 0)
        snprintf(reason, size, "%s",
                 count < 0 ? remote_get_error() : "it has no GPU; `hyla info` there says why");
    for (int i = 0; i < count; i++)
        names[i] = (struct device_name){(enum backend_id)found[i].kind, found[i].gpu, host};
    return count > 0 ? count : 0;
}

const struct backend *describe_remote_device(const struct device_settings *settings,
                                             struct device_name name, struct remote_gpu *offer,
                                             char *reason, size_t size)
{
    struct link *link = get_or_open_link(settings, name.host, reason, size);
    const struct backend *backend =
        link ? remote_describe_gpu(link, (struct remote_name){name.backend, name.gpu}, offer)
             : NULL;
    if (link && !backend)
        snprintf(reason, size, "%s", remote_get_error());
    return backend;
}

void hosts_close_unused(void)
{
    for (int64_t i = hosts.count - 1; i >= 0; i--) {
        if (has_open_contexts(hosts.items[i].link))
            continue;
        link_close(hosts.items[i].link);
        LIST_DELETE(hosts, i);
    }
}

void hosts_detach_after_fork(void)
{
    for (int64_t i = 0; i < hosts.count; i++)
        link_detach_after_fork(hosts.items[i].link);
}
