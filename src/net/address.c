#include "net/address.h"

#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>

#include "base/host_port.h"

static const struct addrinfo *prefer_ipv4(const struct addrinfo *found)
{
    for (const struct addrinfo *each = found; each != NULL; each = each->ai_next)
        if (each->ai_family == AF_INET)
            return each;
    return found;
}

enum err address_parse(const char *text, struct sockaddr_storage *out, struct diag *diag)
{
    struct host_port parts;
    if (!host_port_split(slice_of(text), PORT_REQUIRED, &parts))
        return FAIL(diag, ERR_INVALID,
                    "address %s: expected HOST:PORT or [IPV6]:PORT, with a port of 0..65535", text);

    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found;
    int status = getaddrinfo(parts.host, parts.port_text, &hints, &found);
    if (status != 0)
        return FAIL(diag, ERR_INVALID, "address %s: %s", text, gai_strerror(status));

    const struct addrinfo *chosen = prefer_ipv4(found);
    *out = (struct sockaddr_storage){0};
    memcpy(out, chosen->ai_addr, chosen->ai_addrlen);
    freeaddrinfo(found);
    return OK;
}

bool address_is_loopback(const struct sockaddr_storage *address)
{
    if (address->ss_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 ==
               IN_LOOPBACKNET;

    const struct in6_addr *ip = &((const struct sockaddr_in6 *)address)->sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(ip) ||
           (IN6_IS_ADDR_V4MAPPED(ip) && ip->s6_addr[12] == IN_LOOPBACKNET);
}

bool address_is_wildcard(const struct sockaddr_storage *address)
{
    if (address->ss_family == AF_INET)
        return ((const struct sockaddr_in *)address)->sin_addr.s_addr == htonl(INADDR_ANY);
    return IN6_IS_ADDR_UNSPECIFIED(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

void address_format(const struct sockaddr_storage *address, char out[ADDRESS_TEXT_SIZE])
{
    char host[INET6_ADDRSTRLEN] = "";
    char port[sizeof "65535"] = "";
    getnameinfo((const struct sockaddr *)address, sizeof *address, host, sizeof host, port,
                sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(out, ADDRESS_TEXT_SIZE, address->ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host,
             port);
}
