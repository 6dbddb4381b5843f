/* Moves a follower's checkpoint in MySQL, together with its changes to indexes. */
#pragma once

#include "store/mysql/link.h"

/* As `update` in db.h. It does not wait to be confirmed: a failover takes back the checkpoint with
 * the changes, and the follower makes them again. */
enum err link_update(struct mysql_link *link, const struct index_update *update, struct diag *diag);
