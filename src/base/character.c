#include "base/character.h"

uint32_t character_code(struct slice character)
{
    const unsigned char *bytes = (const unsigned char *)character.data;
    uint32_t code = character.len == 1 ? bytes[0] : bytes[0] & (0x7FU >> character.len);
    for (size_t i = 1; i < character.len; i++)
        code = code << 6 | (bytes[i] & 0x3FU);
    return code;
}

bool character_is_obeyed(uint32_t code)
{
    bool is_control = code < ' ' || (code >= 0x7F && code <= 0x9F);
    bool is_layout = code == 0x061C || code == 0x200E || code == 0x200F ||
                     (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return is_control || is_layout;
}
