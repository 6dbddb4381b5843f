#include "export/kafka.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"

enum { TOPIC_NAME_MAX = 240, ADMIN_TIMEOUT_MS = 3000, SYSLOG_ERROR = 3, SYSLOG_WARNING = 4 };

/* Ample for KAFKA_RECORD_MAX. The defaults of librdkafka and of a topic are just too small. */
#define MESSAGE_BYTES "2097152"

static const struct kafka_property common[] = {
    {"client.id", "hailer", false},
    {"message.max.bytes", MESSAGE_BYTES, false},
    {"allow.auto.create.topics", "false", false}, /* Such a topic would be too narrow. */
    {"reconnect.backoff.max.ms", "1000", false},
    {"socket.keepalive.enable", "true", false},
    {"socket.nagle.disable", "true", false},
    {"log.connection.close", "false", false},
    {0},
};

/* That retention has taken records before we read them is only a warning to librdkafka. */
static void on_log(const rd_kafka_t *client, int level, const char *facility, const char *text)
{
    (void)client;
    bool is_loss = level == SYSLOG_WARNING && strcmp(facility, "OFFSET") == 0;
    log_line(level <= SYSLOG_ERROR || is_loss ? LEVEL_ERROR : LEVEL_INFO, "kafka: %s", text);
}

static enum err set(rd_kafka_conf_t *conf, const char *name, const char *value, struct diag *diag)
{
    switch (rd_kafka_conf_set(conf, name, value, NULL, 0)) {
    case RD_KAFKA_CONF_OK:
        return OK;
    case RD_KAFKA_CONF_UNKNOWN:
        return FAIL(diag, ERR_INVALID, "Kafka property %s: librdkafka has no such property", name);
    default:
        return FAIL(diag, ERR_INVALID, "Kafka property %s: librdkafka does not take that value",
                    name);
    }
}

static enum err set_list(rd_kafka_conf_t *conf, const struct kafka_property *list,
                         struct diag *diag)
{
    for (; list->name != NULL; list++)
        TRY(set(conf, list->name, list->value, diag));
    return OK;
}

static enum err set_line(rd_kafka_conf_t *conf, const char *line, struct diag *diag)
{
    struct slice value = slice_trim(slice_of(line));
    if (value.len == 0 || value.data[0] == '#')
        return OK;
    /* A name is quoted in errors, so it must not be a secret that happens to have an `=`. */
    struct slice name = slice_trim(slice_cut(&value, '='));
    if (strchr(line, '=') == NULL ||
        name.len > strspn(name.data, "abcdefghijklmnopqrstuvwxyz0123456789._"))
        return FAIL(diag, ERR_INVALID, "Kafka properties: expected name=value");
    struct buf both = {0};
    buf_printf(&both, "%.*s%c%.*s", SLICE_ARG(name), '\0', SLICE_ARG(slice_trim(value)));
    enum err err = set(conf, both.data, both.data + name.len + 1, diag);
    buf_fini(&both);
    return err;
}

static enum err set_file(rd_kafka_conf_t *conf, const char *path, struct diag *diag)
{
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return FAIL(diag, ERR_INVALID, "cannot read %s: %s", path, strerror(errno));
    char *line = NULL;
    enum err err = OK;
    for (size_t size = 0; err == OK && getline(&line, &size, file) >= 0;)
        err = set_line(conf, line, diag);
    free(line);
    fclose(file);
    return err;
}

static enum err check_fixed(const rd_kafka_conf_t *conf, const struct kafka_property *list,
                            struct diag *diag)
{
    for (; list->name != NULL; list++) {
        char value[1024] = "";
        rd_kafka_conf_get(conf, list->name, value, &(size_t){sizeof value});
        if (list->is_fixed && strcmp(value, list->value) != 0)
            return FAIL(diag, ERR_INVALID, "Kafka property %s: expected %s, or cells could be lost",
                        list->name, list->value);
    }
    return OK;
}

static enum err check_topic_name(const char *flag, const char *name, struct diag *diag)
{
    size_t len = 0;
    while (isalnum((unsigned char)name[len]) || (name[len] != '\0' && strchr("._-", name[len])))
        len++;
    if (len == 0 || len > TOPIC_NAME_MAX || name[len] != '\0')
        return FAIL(diag, ERR_INVALID, "%s: expected 1 to %d letters, digits, '.', '_' or '-'",
                    flag, TOPIC_NAME_MAX);
    return OK;
}

static enum err check_options(const struct kafka_options *options, struct diag *diag)
{
    if (options->brokers == NULL || options->brokers[0] == '\0')
        return FAIL(diag, ERR_INVALID, "--kafka: expected a broker's HOST:PORT");
    TRY(check_topic_name("--topic", options->topic, diag));
    if (options->dead_letter_topic == NULL)
        return OK;
    if (strcmp(options->dead_letter_topic, options->topic) == 0)
        return FAIL(diag, ERR_INVALID, "--dead-letter-topic: expected another than --topic");
    return check_topic_name("--dead-letter-topic", options->dead_letter_topic, diag);
}

static enum err fill(rd_kafka_conf_t *conf, const struct kafka_options *options,
                     const struct kafka_property *ours, struct diag *diag)
{
    TRY(set_list(conf, common, diag));
    TRY(set_list(conf, ours, diag));
    if (options->properties_file != NULL)
        TRY(set_file(conf, options->properties_file, diag));
    for (size_t i = 0; i < options->properties.len; i++)
        TRY(set_line(conf, options->properties.items[i], diag));
    if (options->password != NULL)
        TRY(set(conf, "sasl.password", options->password, diag));
    TRY(set(conf, "bootstrap.servers", options->brokers, diag));
    return check_fixed(conf, ours, diag);
}

enum err kafka_configure(const struct kafka_options *options, const struct kafka_property *ours,
                         rd_kafka_conf_t **out, struct diag *diag)
{
    TRY(check_options(options, diag));
    *out = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(*out, on_log);
    enum err err = fill(*out, options, ours, diag);
    if (err != OK)
        rd_kafka_conf_destroy(*out);
    return err;
}

enum err kafka_open(rd_kafka_type_t type, rd_kafka_conf_t *conf, rd_kafka_t **out,
                    struct diag *diag)
{
    struct diag why;
    *out = rd_kafka_new(type, conf, why.text, sizeof why.text);
    if (*out != NULL)
        return OK;
    rd_kafka_conf_destroy(conf);
    return FAIL(diag, ERR_INVALID, "Kafka properties: %s", why.text);
}

/* One request of the admin API, and its answer. */
struct admin_call {
    rd_kafka_AdminOptions_t *options;
    rd_kafka_queue_t *queue;
    rd_kafka_event_t *answer;
};

static struct admin_call admin_begin(rd_kafka_t *client, rd_kafka_admin_op_t kind)
{
    struct admin_call call = {rd_kafka_AdminOptions_new(client, kind), rd_kafka_queue_new(client),
                              NULL};
    rd_kafka_AdminOptions_set_request_timeout(call.options, ADMIN_TIMEOUT_MS, NULL, 0);
    return call;
}

static enum err admin_await(struct admin_call *call, struct diag *diag)
{
    call->answer = rd_kafka_queue_poll(call->queue, -1);
    if (rd_kafka_event_error(call->answer) != RD_KAFKA_RESP_ERR_NO_ERROR)
        return FAIL(diag, ERR_UNAVAILABLE, "cannot reach Kafka: %s",
                    rd_kafka_event_error_string(call->answer));
    return OK;
}

static void admin_end(struct admin_call *call)
{
    rd_kafka_event_destroy(call->answer);
    rd_kafka_queue_destroy(call->queue);
    rd_kafka_AdminOptions_destroy(call->options);
}

static enum err judge_creation(const rd_kafka_topic_result_t *result, struct diag *diag)
{
    const char *topic = rd_kafka_topic_result_name(result);
    switch (rd_kafka_topic_result_error(result)) {
    case RD_KAFKA_RESP_ERR_NO_ERROR:
        LOG_INFO("created the topic %s", topic);
        return OK;
    case RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS:
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED: /* It may well be there. */
    case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
        return ERR_CONFLICT;
    default:
        return FAIL(diag, ERR_UNAVAILABLE, "cannot create the topic %s: %s", topic,
                    rd_kafka_topic_result_error_string(result));
    }
}

/* ERR_CONFLICT if it is not ours to create. It gets the brokers' replication factor. */
static enum err create_topic(rd_kafka_t *client, const char *topic, int64_t partitions,
                             struct diag *diag)
{
    rd_kafka_NewTopic_t *wanted = rd_kafka_NewTopic_new(topic, (int)partitions, -1, NULL, 0);
    ASSERT(wanted != NULL);
    rd_kafka_NewTopic_set_config(wanted, "max.message.bytes", MESSAGE_BYTES);
    rd_kafka_NewTopic_set_config(wanted, "cleanup.policy", "delete");
    struct admin_call call = admin_begin(client, RD_KAFKA_ADMIN_OP_CREATETOPICS);
    rd_kafka_CreateTopics(client, &wanted, 1, call.options, call.queue);
    enum err err = admin_await(&call, diag);
    if (err == OK)
        err =
            judge_creation(rd_kafka_CreateTopics_result_topics(call.answer, &(size_t){0})[0], diag);
    admin_end(&call);
    rd_kafka_NewTopic_destroy(wanted);
    return err;
}

static enum err judge_setting(const char *topic, const rd_kafka_ConfigEntry_t *entry,
                              struct diag *diag)
{
    const char *name = rd_kafka_ConfigEntry_name(entry), *value = rd_kafka_ConfigEntry_value(entry);
    if (strcmp(name, "cleanup.policy") == 0 && strstr(value, "compact") != NULL)
        return FAIL(diag, ERR_CONFLICT,
                    "the topic %s is compacted, which would keep only one cell of each row", topic);
    if (strcmp(name, "max.message.bytes") == 0 && strtol(value, NULL, 10) < KAFKA_RECORD_MAX)
        LOG_ERROR("the topic %s has max.message.bytes %s, so the largest cells would become dead "
                  "letters: raise it to " MESSAGE_BYTES,
                  topic, value);
    return OK;
}

static enum err judge_settings(const rd_kafka_ConfigResource_t *found, struct diag *diag)
{
    const char *topic = rd_kafka_ConfigResource_name(found);
    rd_kafka_resp_err_t code = rd_kafka_ConfigResource_error(found);
    if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
        LOG_INFO("not allowed to check the settings of the topic %s", topic);
    else if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
        return FAIL(diag, ERR_UNAVAILABLE, "can neither create nor find the topic %s: %s", topic,
                    rd_kafka_err2str(code));
    size_t count;
    const rd_kafka_ConfigEntry_t **entries = rd_kafka_ConfigResource_configs(found, &count);
    for (size_t i = 0; i < count; i++)
        TRY(judge_setting(topic, entries[i], diag));
    return OK;
}

static enum err check_topic(rd_kafka_t *client, const char *topic, struct diag *diag)
{
    rd_kafka_ConfigResource_t *asked = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic);
    struct admin_call call = admin_begin(client, RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS);
    rd_kafka_DescribeConfigs(client, &asked, 1, call.options, call.queue);
    enum err err = admin_await(&call, diag);
    if (err == OK)
        err = judge_settings(
            rd_kafka_DescribeConfigs_result_resources(call.answer, &(size_t){0})[0], diag);
    admin_end(&call);
    rd_kafka_ConfigResource_destroy(asked);
    return err;
}

enum err kafka_ensure_topic(rd_kafka_t *client, const char *topic, int64_t partitions,
                            struct diag *diag)
{
    enum err err = create_topic(client, topic, partitions, diag);
    return err == ERR_CONFLICT ? check_topic(client, topic, diag) : err;
}

enum err kafka_is_unused(rd_kafka_t *client, rd_kafka_topic_t *topic, bool *out, struct diag *diag)
{
    const char *name = rd_kafka_topic_name(topic);
    const rd_kafka_metadata_t *layout;
    *out = true;
    rd_kafka_resp_err_t code = rd_kafka_metadata(client, false, topic, &layout, ADMIN_TIMEOUT_MS);
    if (!code) {
        code = layout->topics[0].err;
        for (int i = 0; !code && i < layout->topics[0].partition_cnt; i++) {
            int64_t low, high = 0;
            code = rd_kafka_query_watermark_offsets(client, name, i, &low, &high, ADMIN_TIMEOUT_MS);
            *out &= high == 0;
        }
        rd_kafka_metadata_destroy(layout);
    }
    if (code)
        return FAIL(diag, ERR_UNAVAILABLE, "cannot find the end of the topic %s: %s", name,
                    rd_kafka_err2str(code));
    return OK;
}
