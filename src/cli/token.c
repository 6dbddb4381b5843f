/* hailer token */
#include "api/token.h"

#include <stdio.h>

#include "base/system.h"
#include "cli/commands.h"

enum err command_token(const struct settings *settings, struct diag *diag)
{
    struct identity who;
    TRY(token_check_secret(settings->access.secret, "--secret", diag));
    TRY(identity_init(&who, slice_or_empty(settings->mint.role),
                      slice_or_empty(settings->mint.subject),
                      slice_or_empty(settings->mint.category), diag));
    if (who.category_len > 0 && who.role != ROLE_DRIVER)
        return FAIL(diag, ERR_INVALID, "--vehicle-category: expected only with --role driver");
    who.expires_at_ms = system_epoch_ms() + settings->mint.ttl_ms;

    struct buf token = {0};
    struct token_key *key = token_key_new(slice_of(settings->access.secret));
    token_put(&token, key, &who);
    printf("%.*s\n", SLICE_ARG(buf_slice(&token)));
    token_key_free(key);
    buf_fini(&token);
    return OK;
}
