#include "feed/aws.h"

#include <errno.h>
#include <ini.h>
#include <stdlib.h>

static const char *or_variable(const char *setting, const char *name)
{
    const char *value = setting != NULL ? setting : getenv(name);
    return value != NULL && value[0] != '\0' ? value : NULL;
}

const char *aws_region(const struct aws_options *options)
{
    const char *region =
        or_variable(or_variable(options->region, "AWS_REGION"), "AWS_DEFAULT_REGION");
    return region != NULL ? region : "us-east-1";
}

static void keep(struct buf *text, const char *value)
{
    text->len = 0;
    buf_printf(text, "%s", value != NULL ? value : "");
}

struct profile {
    const char *name;
    struct aws_credentials *credentials;
};

static int on_line(void *context, const char *section, const char *name, const char *value)
{
    const struct profile *profile = context;
    if (strcmp(section, profile->name) != 0)
        return true;
    if (strcasecmp(name, "aws_access_key_id") == 0)
        keep(&profile->credentials->key_id, value);
    else if (strcasecmp(name, "aws_secret_access_key") == 0)
        keep(&profile->credentials->secret, value);
    else if (strcasecmp(name, "aws_session_token") == 0)
        keep(&profile->credentials->token, value);
    return true;
}

static enum err read_file(const struct aws_options *options, struct aws_credentials *out,
                          struct diag *diag)
{
    const char *path = or_variable(options->file, "AWS_SHARED_CREDENTIALS_FILE");
    const char *name = or_variable(options->profile, "AWS_PROFILE");
    struct profile profile = {name != NULL ? name : "default", out};
    if (path == NULL)
        return FAIL(diag, ERR_INVALID,
                    "no AWS credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name "
                    "a file with --aws-credentials");
    ini_max_line = 1 << 16; /* A session token is longer than the default. */
    if (ini_parse(path, on_line, &profile) < 0)
        return FAIL(diag, ERR_INVALID, "cannot read %s: %s", path, strerror(errno));
    if (out->key_id.len == 0 || out->secret.len == 0)
        return FAIL(diag, ERR_INVALID,
                    "%s: expected aws_access_key_id and aws_secret_access_key under [%s]", path,
                    profile.name);
    return OK;
}

/* A key, its secret and its token belong together, so all come from the place that has the key. */
static enum err find(const struct aws_options *options, struct aws_credentials *out,
                     struct diag *diag)
{
    struct aws_options found = *options;
    if (options->key_id == NULL && options->file == NULL)
        found = (struct aws_options){.key_id = or_variable(NULL, "AWS_ACCESS_KEY_ID"),
                                     .secret = getenv("AWS_SECRET_ACCESS_KEY"),
                                     .token = getenv("AWS_SESSION_TOKEN")};
    if (found.key_id == NULL)
        return read_file(options, out, diag);
    keep(&out->key_id, found.key_id);
    keep(&out->secret, found.secret);
    keep(&out->token, found.token);
    if (out->secret.len == 0)
        return FAIL(diag, ERR_INVALID, "%s: required with an access key",
                    options->key_id != NULL ? "--aws-secret-access-key" : "AWS_SECRET_ACCESS_KEY");
    return OK;
}

enum err aws_credentials_read(const struct aws_options *options, struct aws_credentials *out,
                              struct diag *diag)
{
    struct aws_credentials fresh = {0};
    enum err err = find(options, &fresh, diag);
    aws_credentials_fini(err == OK ? out : &fresh);
    if (err == OK)
        *out = fresh;
    return err;
}

void aws_credentials_fini(struct aws_credentials *credentials)
{
    buf_fini(&credentials->key_id);
    buf_fini(&credentials->secret);
    buf_fini(&credentials->token);
}
