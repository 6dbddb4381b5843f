/* openapi.json and the table of routes name the same calls, for the same roles. */
#include "api/routes.h"
#include "base/embedded.h"
#include "base/json_read.h"
#include "base/mem.h"
#include "test.h"

extern const struct embedded openapi_files[];

static yyjson_val *document;

static unsigned roles_of(yyjson_val *operation)
{
    yyjson_val *security = yyjson_obj_get(operation, "security");
    if (security == NULL)
        security = yyjson_obj_get(document, "security");
    if (yyjson_arr_size(security) == 0)
        return ROLE_STRANGER | ROLE_RIDER | ROLE_DRIVER | ROLE_SERVICE;

    unsigned roles = 0;
    for (size_t i = 0; i < yyjson_arr_size(security); i++) {
        yyjson_val *role = yyjson_ptr_get(yyjson_arr_get(security, i), "/token/0");
        struct identity who;
        assert_int_equal(identity_init(&who, json_slice(role), SLICE("x"), (struct slice){0}, NULL),
                         OK);
        roles |= who.role;
    }
    return roles;
}

/* A parameter in braces is a segment like any other, so the path itself leads to its route. */
static const struct route *route_of(struct slice path, struct slice method)
{
    char upper[8] = {0};
    struct slice segments[CALL_SEGMENTS_MAX];
    for (size_t i = 0; i < MIN(method.len, sizeof upper - 1); i++)
        upper[i] = (char)(method.data[i] - 'a' + 'A');
    return route_find(&(struct request){.method = slice_of(upper), .path = path}, segments);
}

/* Returns the operation's route. */
static const struct route *check_operation(struct slice path, struct slice method,
                                           yyjson_val *operation)
{
    const struct route *route = route_of(path, method);
    if (route == NULL || route->roles != roles_of(operation))
        fail_msg("%.*s %.*s: no route, or one for other roles", SLICE_ARG(method), SLICE_ARG(path));
    return route;
}

TEST(the_document_and_the_routes_agree)
{
    struct arena arena = {0};
    bool *is_described = arena_alloc(&arena, route_count);
    memset(is_described, 0, route_count);
    document = json_parse(embedded_bytes(&openapi_files[0]), &arena);

    yyjson_obj_iter paths = yyjson_obj_iter_with(yyjson_obj_get(document, "paths"));
    for (yyjson_val *path; (path = yyjson_obj_iter_next(&paths)) != NULL;) {
        yyjson_obj_iter methods = yyjson_obj_iter_with(yyjson_obj_iter_get_val(path));
        for (yyjson_val *method; (method = yyjson_obj_iter_next(&methods)) != NULL;) {
            const struct route *route = check_operation(json_slice(path), json_slice(method),
                                                        yyjson_obj_iter_get_val(method));
            is_described[route - routes] = true;
        }
    }
    for (size_t i = 0; i < route_count; i++)
        if (!is_described[i] && routes[i].protocol != GRPC)
            fail_msg("src/api/openapi.json lacks %s %s", routes[i].method.data,
                     routes[i].path.data);
    arena_fini(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_document_and_the_routes_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
