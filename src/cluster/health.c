/* How the ring looks from this node. */
#include "cluster/parts.h"

const char *cluster_trouble(const struct cluster *cluster)
{
    if (cluster->peers.len == 0 && gossip_expects_others(cluster->gossip))
        return "this node is alone: no node that --join names is answering";
    if (cluster_now_ms(cluster) < cluster->warm_ms)
        return "the ring has lost a member, whose drivers have yet to ping again";
    const struct member *members;
    size_t count = gossip_members(cluster->gossip, &members);
    for (size_t i = 0; i < count; i++)
        if (members[i].status == MEMBER_SUSPECT || members[i].status == MEMBER_FAULTY)
            return "a member of the ring is not answering: it has crashed, or the ring is split";
    return NULL;
}

void cluster_put_metrics(const struct cluster *cluster, struct metrics *out)
{
    const struct member *members;
    size_t count = gossip_members(cluster->gossip, &members);
    int64_t by_status[MEMBER_LEFT + 1] = {0};
    for (size_t i = 0; i < count; i++)
        by_status[members[i].status]++;
    metrics_open(out, (struct metric_family){METRIC_GAUGE, "hailer_ring_members",
                                             "Members that this node knows of, itself included."});
    for (enum member_status status = MEMBER_ALIVE; status <= MEMBER_LEFT; status++) {
        metrics_label(out, "state", member_status_name(status));
        metrics_put(out, by_status[status]);
    }
    metrics_gauge(out, "hailer_ring_view", "Equal on nodes that agree on who owns each area.",
                  cluster->view);
    metrics_gauge(out, "hailer_ring_whole", "0 while this node is alone or misses a member.",
                  cluster_trouble(cluster) == NULL);
    metrics_counter(out, "hailer_ring_losses_total", "Members that went without handing over.",
                    cluster->losses);
}
