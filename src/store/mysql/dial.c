#include "store/mysql/dial.h"

#include <arpa/inet.h>
#include <errmsg.h>
#include <mysql.h>

/* A server that is silent for this long in a login is taken for dead. */
static const unsigned login_timeout_s = 2;

enum err dialler_init(struct dialler *dialler, const char *url, const struct mysql_options *options,
                      struct diag *diag)
{
    const char *tls = options->tls != NULL ? options->tls : "auto";
    if (strcmp(tls, "auto") != 0 && strcmp(tls, "on") != 0 && strcmp(tls, "off") != 0)
        return FAIL(diag, ERR_INVALID, "--mysql-tls: expected auto, on or off");
    if (strcmp(tls, "off") == 0 && options->ca_file != NULL)
        return FAIL(diag, ERR_INVALID, "--mysql-ca has no use with --mysql-tls off");
    dialler->options = *options;
    dialler->options.tls = tls;
    return mysql_url_parse(url, &dialler->url, diag);
}

static bool is_loopback(const char *name)
{
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, name, &v4) == 1)
        return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    if (inet_pton(AF_INET6, name, &v6) == 1)
        return IN6_IS_ADDR_LOOPBACK(&v6);
    return strcmp(name, "localhost") == 0;
}

static bool needs_tls(const struct mysql_options *options, const struct mysql_host *host)
{
    if (strcmp(options->tls, "auto") == 0)
        return options->ca_file != NULL || !is_loopback(host->name);
    return strcmp(options->tls, "on") == 0;
}

static MYSQL *new_handle(const struct mysql_options *options, my_bool has_tls)
{
    MYSQL *handle = mysql_init(NULL);
    ASSERT(handle != NULL);
    /* Otherwise "localhost" would mean a Unix socket, whatever the port. */
    mysql_optionsv(handle, MYSQL_OPT_PROTOCOL, &(unsigned){MYSQL_PROTOCOL_TCP});
    mysql_optionsv(handle, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0});
    mysql_optionsv(handle, MYSQL_OPT_CONNECT_TIMEOUT, &login_timeout_s);
    mysql_optionsv(handle, MYSQL_OPT_READ_TIMEOUT, &login_timeout_s);
    mysql_optionsv(handle, MYSQL_OPT_WRITE_TIMEOUT, &login_timeout_s);

    /* With the first alone, Connector/C 3.3 logs in without TLS to a server that offers none. With
     * the second left unset, 3.4 insists on TLS. */
    mysql_optionsv(handle, MYSQL_OPT_SSL_ENFORCE, &has_tls);
    mysql_optionsv(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &has_tls);
    if (options->ca_file != NULL)
        mysql_optionsv(handle, MYSQL_OPT_SSL_CA, options->ca_file);
    return handle;
}

/* Gives a handle to close, whatever the result. */
static enum err log_in(const struct dialler *dialler, const struct mysql_host *host, MYSQL **out,
                       struct diag *diag)
{
    const struct mysql_url *url = &dialler->url;
    const char *password = url->password;
    if (password[0] == '\0' && dialler->options.password != NULL)
        password = dialler->options.password;
    bool has_tls = needs_tls(&dialler->options, host);

    MYSQL *handle = *out = new_handle(&dialler->options, has_tls);
    if (mysql_real_connect(handle, host->name, url->user, password, url->database, host->port, NULL,
                           CLIENT_MULTI_STATEMENTS) == NULL)
        return FAIL(diag, ERR_UNAVAILABLE, "%s", mysql_error(handle));
    if (has_tls && mysql_get_ssl_cipher(handle) == NULL)
        return FAIL(diag, ERR_UNAVAILABLE, "the connection has no TLS");
    return OK;
}

bool dial_is_alive(const struct dialler *dialler, int host)
{
    MYSQL *handle;
    (void)log_in(dialler, &dialler->url.hosts[host], &handle, NULL);
    unsigned code = mysql_errno(handle);
    mysql_close(handle);
    return code < CR_MIN_ERROR || code > CR_MAX_ERROR;
}

/* ERR_CONFLICT if it is not. */
static enum err check_writable(MYSQL *handle, struct diag *diag)
{
    MYSQL_RES *result = NULL;
    if (mysql_query(handle, "SELECT 1 FROM DUAL WHERE " SQL_IS_WRITABLE) != 0 ||
        (result = mysql_store_result(handle)) == NULL)
        return FAIL(diag, ERR_UNAVAILABLE, "%s", mysql_error(handle));
    bool is_writable = mysql_num_rows(result) > 0;
    mysql_free_result(result);
    return is_writable ? OK : FAIL(diag, ERR_CONFLICT, "read_only is on");
}

static enum err dial_writable(const struct dialler *dialler, const struct mysql_host *host,
                              MYSQL **out, struct diag *diag)
{
    enum err err = log_in(dialler, host, out, diag);
    if (err == OK)
        err = check_writable(*out, diag);
    if (err != OK)
        mysql_close(*out);
    return err;
}

enum err dial_primary(const struct dialler *dialler, MYSQL **out, int *host, struct diag *diag)
{
    const struct mysql_host *hosts = dialler->url.hosts;
    MYSQL *primary = NULL;
    struct diag why = {""};
    for (int i = 0; i < (int)dialler->url.host_count; i++) {
        MYSQL *handle;
        struct diag fault;
        enum err err = dial_writable(dialler, &hosts[i], &handle, &fault);
        if (err == OK && primary != NULL) {
            mysql_close(primary);
            mysql_close(handle);
            return FAIL(diag, ERR_UNAVAILABLE, "both %s:%u and %s:%u are writable",
                        hosts[*host].name, hosts[*host].port, hosts[i].name, hosts[i].port);
        }
        if (err == OK) {
            primary = handle;
            *host = i;
        } else if (err != ERR_CONFLICT || why.text[0] == '\0') { /* A replica is no news. */
            why = fault;
        }
    }
    *out = primary;
    if (primary != NULL)
        return OK;
    return FAIL(diag, ERR_UNAVAILABLE, "%s%s",
                dialler->url.host_count > 1 ? "no host is writable: " : "", why.text);
}
